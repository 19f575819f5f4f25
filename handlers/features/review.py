"""Reviewing a pull request.

trigger → decide → fetch → rules → review → store → publish
             ↑                       │ a push
             └───────────────────────┘
"""

import logging
from contextlib import suppress
from dataclasses import replace
from typing import cast

from handlers.events.commands import Command, nearest_verb
from handlers.features.watch import Interrupted, ensure_unmoved, settled_pull, watched
from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.github.payloads import Pull
from handlers.posts import markdown
from handlers.posts.check import Check
from handlers.posts.publish import publish
from handlers.posts.status import show_status, status_text
from handlers.pull.decide import CLOSED, SUPERSEDED, decide, decide_by_rules
from handlers.pull.job import Job
from handlers.pull.spend import OUTSIDERS, Meter
from handlers.pull.state import ReviewRequest, Verdict
from handlers.pull.workspace import open_pull
from reviewers.agent.events import Event, PhaseStarted
from reviewers.base.config import Depth
from reviewers.base.digest import digest
from reviewers.base.errors import InputError
from reviewers.change.load import NoSuchPath
from reviewers.pipeline import review
from reviewers.prepare import PreparedReview
from reviewers.review.report import Report
from reviewers.review.units import DEPTHS

log = logging.getLogger(__name__)


async def pull_changed(job: Job) -> None:
    await _review(job, ReviewRequest())


async def review_asked(job: Job) -> None:
    command = job.trigger.command or Command(verb="review")
    depth = next((cast(Depth, option) for option in command.options if option != "full"), None)
    fresh_since = job.trigger.received_at if "full" in command.options else 0
    await _review(job, ReviewRequest(job.trigger.sender, command.paths, depth, fresh_since))


async def review_confirmed(job: Job) -> None:
    state, token = job.state, job.trigger.words
    awaited = (
        state.report and (state.report.status == "needs_confirmation" or state.waiting) and not state.halt
    )
    valid = awaited and state.report and token == state.report.estimate.token
    if state.job == job.trigger.id or (valid and state.version == (await job.api.pull()).version):
        await _review(job, replace(state.request, by=job.trigger.sender, token=token))
    elif not token:
        await job.refuse("Nothing was started: `/review confirm` needs the token from the status comment.")
    else:
        await _refuse_stale(job, token)


async def _refuse_stale(job: Job, token: str) -> None:
    await job.refuse(
        f"Nothing was started: the token {markdown.code(token)} is out of date or unknown. A token is "
        "good for one review of one set of commits. If one is needed, the status comment has it."
    )


async def day_changed(job: Job) -> None:
    """Of several alarms, only that of the latest review counts."""
    state = job.state
    if job.trigger.id == state.job or (state.waiting and job.trigger.id == _alarm_id(state.job)):
        await _review(job, state.request)


async def _review(job: Job, request: ReviewRequest) -> None:
    """A push does not end the job but restarts it, so that a command is never lost to one."""
    after_push = job.trigger.kind == "pushed"
    while True:
        pull, known_move = await settled_pull(job, after_push=after_push)
        check = Check(job, pull.head.sha)
        try:
            return await _attempt(job, request, pull, known_move, check)
        except Interrupted as interruption:
            if interruption.verdict is not SUPERSEDED:
                return await _halt(job, pull, check, interruption.verdict)
            await check.conclude(SUPERSEDED)
            after_push = True
        except NoSuchPath as error:
            return await _no_such_path(job, error.pattern)
        except InputError as error:
            return await _halt(job, pull, check, _not_reviewed(str(error)))
        except Exception as error:
            cause = (
                str(error)
                if isinstance(error, GitHubUnavailable | GitHubRefused)
                else "an internal error; see the server's log"
            )
            with suppress(GitHubUnavailable, GitHubRefused):
                await _show_failure(job, check, cause)
            raise


async def job_abandoned(job: Job) -> None:
    """A pull request's jobs run one at a time, so a check that is open now is an orphan."""
    if orphan := job.state.open_check:
        await _show_failure(job, Check(job, orphan.sha), "the review kept failing; see the server's log")


async def _show_failure(job: Job, check: Check, cause: str) -> None:
    await job.save()  # if GitHub fails again, a later job must know of the comment and the check
    await check.conclude(failure := _not_reviewed(cause))
    if job.state.status_comment:
        await show_status(job, status_text(replace(job.state, halt=failure), failure))


async def _attempt(job: Job, request: ReviewRequest, pull: Pull, known_move: float, check: Check) -> None:
    state = job.state
    if (state.job, state.version, state.settled) == (job.trigger.id, pull.version, False) and not state.halt:
        return await publish(job, check)  # the review was stored, and only posting it failed
    decision = decide(job.trigger, request, pull, state, await job.controls())
    if not decision:
        # A label can exclude a pull request or admit it, but is no reason to try a review again.
        only_rules = job.trigger.kind == "labeled" and state.is_settled(pull.version) and not state.excluded
        if not (pull.draft or request.paths or only_rules):
            check.show_soon("queued")
        async with open_pull(job, pull, request.paths, request.depth) as prepared:
            decision = None if request.by else decide_by_rules(pull, prepared.effective.rules.auto_review)
            if isinstance(decision, Verdict):
                return await _halt(job, pull, check, _broken_rules(prepared) or decision, excluded=True)
            if not decision and not only_rules:
                await _run(job, request, pull, known_move, prepared, check)
                return await publish(job, check)
    if isinstance(decision, Verdict):
        return await _halt(job, pull, check, decision)
    log.info("not reviewing %s: %s", job.trigger.key, decision or "its labels change nothing")
    await check.close_leftover()


async def _run(
    job: Job, request: ReviewRequest, pull: Pull, known_move: float, prepared: PreparedReview, check: Check
) -> None:
    state, services, change = job.state, job.services, prepared.change
    config = prepared.config
    confirmed = bool(request.token) and state.version == pull.version
    meter = Meter(
        job, outsider=bool(services.models) and not confirmed and not await job.api.is_writer(pull.author)
    )
    scope = " ".join([f"{change.base.revision[:10]}..{pull.head.sha[:10]}", *request.paths])
    recorder = job.recorder(scope, request.by, request.by if confirmed else None)
    memory = services.store.review_cache(change.subject, request.fresh_since)
    thoroughness = DEPTHS.index(config.depth) + 1 if services.models else 0
    # Code is old only to a review that reads it no more closely than the last one did.
    history = state.history if thoroughness <= state.thoroughness else replace(state.history, seen={})

    def listen(event: Event) -> None:
        if event == PhaseStarted("checks"):
            check.show_soon("in_progress")

    reviewing = review(
        prepared,
        meter.models(),
        confirm=request.token,
        history=history,
        cache=memory,
        recorder=recorder,
        listener=listen,
    )
    report = await watched(job, pull, known_move, recorder, reviewing)
    await ensure_unmoved(job, pull)
    if confirmed and request.token and report.status == "needs_confirmation":  # the rules have changed
        await _refuse_stale(job, request.token)

    rules = prepared.effective.rules
    state.version, state.job, state.run = pull.version, job.trigger.id, recorder.run.id
    state.request, state.report, state.thoroughness = request, report, thoroughness
    state.halt, state.excluded, state.settled = None, False, False
    state.fail_on, state.max_comments = rules.fail_on, rules.max_comments
    state.waiting = bool(meter.reached) and report.status == "incomplete"
    state.warning = _waiting(meter, report) if state.waiting else _broken_rules(prepared)
    if state.waiting:
        # It keeps the request's time, so that a later cancel or pause stops it too.
        alarm = {"id": _alarm_id(state.job), "kind": "new_day", "command": None}
        await services.schedule(job.trigger.model_copy(update=alarm), meter.seconds_to_wait())
    await job.save()
    log.info("reviewed: %s, %d findings, %d tokens", report.status, len(report.findings), report.usage.tokens)


def _alarm_id(job_id: str) -> str:
    return f"after-{digest(job_id)}"


async def _halt(job: Job, pull: Pull, check: Check, verdict: Verdict, *, excluded: bool = False) -> None:
    state = job.state
    state.version, state.job, state.halt, state.excluded = pull.version, job.trigger.id, verdict, excluded
    state.waiting = state.settled = False
    await publish(job, check, settles=verdict is not CLOSED)


async def _no_such_path(job: Job, pattern: str) -> None:
    verb = nearest_verb(pattern)
    advice = f"Did you mean `/review {verb}`?" if verb else "`/review help` lists the commands."
    await job.reply(
        f"Nothing was started: {markdown.code(pattern)} is neither a command nor a changed path. {advice}"
    )


def _not_reviewed(cause: str) -> Verdict:
    return Verdict(
        "action_required",
        f"Not reviewed: {cause}",
        f"{markdown.inline(cause)}\n\nComment `/review` to try again.",
    )


def _waiting(meter: Meter, report: Report) -> Verdict:
    detail = "The review goes on by itself after midnight UTC."
    if meter.reached == OUTSIDERS:
        detail += f" A maintainer can start it now:\n\n```\n/review confirm {report.estimate.token}\n```"
    return Verdict("action_required", f"Waiting: {meter.complaint}", detail)


def _broken_rules(prepared: PreparedReview) -> Verdict | None:
    if not (problem := prepared.broken_rules):
        return None
    detail = f"{markdown.inline(problem)}\n\nOnce merged, this would stop every review."
    return Verdict("failure", f"Invalid rules: {problem}", detail)
