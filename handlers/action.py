"""One trigger's work with a plain token: no server heard the earlier ones, and none kept their state."""

from contextlib import suppress

from handlers.dispatch import handle
from handlers.events.commands import Command, parse_command
from handlers.events.triggers import Trigger
from handlers.features.dismiss import dismissal_asked
from handlers.github.payloads import Comment, Pull
from handlers.intake import take_in
from handlers.posts.check import Check
from handlers.posts.publish import publish
from handlers.posts.threads import adopt_threads
from handlers.pull.decide import Skip, decide_by_rules, is_held_back
from handlers.pull.job import Job
from handlers.pull.services import Services
from handlers.pull.state import PullState, Verdict
from handlers.pull.workspace import open_pull
from reviewers.base.digest import digest
from reviewers.base.errors import InputError

# These need a process that is still running, or state that outlives the pull request's status.
_NEED_A_SERVER = ("cancel", "pause", "resume", "remember", "forget", "fix")
_AWAITING_A_WRITER = Verdict(
    "action_required",
    "Not reviewed: awaiting a maintainer",
    "This change comes from someone without write permission. "
    "A maintainer starts its review by commenting `/review`.",
)


async def review_now(services: Services, trigger: Trigger, token: str | None) -> PullState:
    """For the token's own holder, who needs nobody's permission."""
    job = Job(services, trigger)
    await _recall(job)
    if (awaited := await _token_awaited(job)) and token == awaited:
        await handle(services, _asking(job, Command(verb="confirm", text=awaited)).trigger)
        await job.load()
    return job.state


async def event_happened(services: Services, trigger: Trigger) -> PullState:
    """For a workflow's event, which anybody can cause. No daily ceiling limits what it costs."""
    job = Job(services, trigger)
    verb = trigger.command.verb if trigger.command else None
    job.state = PullState()
    if verb in _NEED_A_SERVER and await job.api.is_writer(trigger.sender):
        await job.refuse(f"Nothing was started: `/review {verb}` needs Linepin's GitHub App, not its Action.")
    elif await take_in(services, trigger):
        await _recall(job)
        knew_threads = bool(job.state.threads)
        if await _may_go_ahead(job, verb):
            await handle(services, trigger)
        await job.load()
        if not knew_threads:
            await _catch_up_on_dismissals(job)
    return job.state


async def _may_go_ahead(job: Job, verb: str | None) -> bool:
    if verb == "confirm" and not job.state.report:  # the status comment is gone, and with it the token
        return bool(await _token_awaited(_asking(job, Command(verb="review"))))
    if verb == "dismiss" and job.trigger.thread and not job.state.report:
        await job.refuse(
            "The status comment has lost its findings. Comment `/review` to apply this dismissal."
        )
        return False
    return job.trigger.kind in ("command", "reply") or await _may_start_unasked(job)


async def _token_awaited(job: Job) -> str | None:
    """Reviews what is below the gate. Reaching the gate costs nothing, and yields its token."""
    await handle(job.services, job.trigger)
    await job.load()
    report = None if job.state.halt else job.state.report
    return report.estimate.token if report and report.status == "needs_confirmation" else None


async def _may_start_unasked(job: Job) -> bool:
    """Otherwise the pull request is told so. Whoever pushed counts too: others may write to a fork."""
    pull, state = await job.api.pull(), job.state
    people = {pull.author, job.trigger.sender}
    if all([await job.api.is_writer(login) for login in people]):
        return True
    is_reviewed = state.version == pull.version and state.report and not state.halt
    # Not left to the handlers: by the time they look, its author may have reopened it or ended the draft.
    if pull.state == "open" and not is_reviewed and isinstance(halt := await _why_not(job, pull), Verdict):
        state.version, state.halt, state.excluded = pull.version, halt, halt is not _AWAITING_A_WRITER
        await publish(job, Check(job, pull.head.sha))
    return False


async def _why_not(job: Job, pull: Pull) -> Skip | Verdict:
    with suppress(InputError):
        async with open_pull(job, pull) as prepared:
            if not prepared.broken_rules:
                return decide_by_rules(pull, prepared.effective.rules.auto_review) or _AWAITING_A_WRITER
    return _AWAITING_A_WRITER


async def _recall(job: Job) -> None:
    await job.load()
    state = job.state
    # A label is no reason to pay for a failed review again.
    state.settled = job.trigger.kind == "labeled" or (bool(state.report) and not is_held_back(state))
    if state.threads:
        adopt_threads(state, await job.api.our_comments("finding", inline=True))
    await job.save()
    await _catch_up_on_dismissals(job)


async def _catch_up_on_dismissals(job: Job) -> None:
    """A reply in a thread may have started no run. Our answer marks it as dealt with."""
    if not job.state.threads:
        return
    answered = await job.api.our_comments("reply", inline=True)
    for comment in await job.api.comments(inline=True):
        asked = _dismissal_in(job, comment)
        if asked and asked.reply_key not in answered and await job.api.is_writer(asked.trigger.sender):
            await asked.load()
            await dismissal_asked(asked)
            await asked.reply("Dismissed until this code changes.")
    await job.load()


def _dismissal_in(job: Job, comment: Comment) -> Job | None:
    command, author = parse_command(comment.body or ""), comment.user
    if not (command and command.verb == "dismiss" and comment.in_reply_to_id and author) or author.is_bot:
        return None
    return _asking(job, command, sender=author.login, comment=comment.id, thread=comment.in_reply_to_id)


def _asking(job: Job, command: Command, **place: object) -> Job:
    fields = {"id": digest(job.trigger.id, command.verb, place), "kind": "command", "command": command}
    return Job(job.services, job.trigger.model_copy(update=fields | place))
