"""`/review dismiss`, and resolving a thread: a named person's word that a finding is not wanted."""

import re
from collections.abc import Sequence
from dataclasses import replace

from handlers.features.retry import mark_changed
from handlers.github.client import GitHubRefused
from handlers.github.markers import Marker
from handlers.posts import markdown
from handlers.posts.publish import publish
from handlers.posts.threads import sync_threads
from handlers.pull.job import Job
from handlers.pull.workspace import open_workspace
from reviewers.base.text import shorten
from reviewers.findings.finding import Dismissal, Finding

_ID = re.compile(r"[`#(]*([0-9a-f]{6,10})[`),.:;]*", re.IGNORECASE)
_REASON_CHARACTERS = 500
_RESOLVED = "resolved the conversation"


class _NotDismissed(Exception):
    """The message says what to type instead."""


async def dismissal_asked(job: Job) -> None:
    try:
        findings, reason = await _read_command(job)
    except _NotDismissed as refusal:
        await job.reply(f"Nothing was dismissed: {refusal}")
        return
    dismissal = Dismissal(job.trigger.sender, shorten(reason, _REASON_CHARACTERS))
    # The first dismissal stands, so that nobody can replace another's name and reason.
    dismissed = [replace(f, state="dismissed", dismissal=f.dismissal or dismissal) for f in findings]
    await update_findings(job, dismissed)


async def thread_toggled(job: Job) -> None:
    finding = await finding_of_thread(job)
    if not finding or finding.state not in ("open", "dismissed"):
        return
    if not await job.api.is_writer(job.trigger.sender):
        return
    # Deliveries come late and out of order, so the thread's present state decides.
    thread = (await job.api.thread_nodes()).get(job.trigger.thread or 0)
    if not thread or thread.resolved != (job.trigger.kind == "resolved"):
        return

    if not thread.resolved:
        await update_findings(job, [replace(finding, state="open", dismissal=None)])
    elif finding.state == "open" and job.state.rules.blocks(finding):
        await _explain_that_resolving_is_not_enough(job, finding)
    else:
        dismissal = finding.dismissal or Dismissal(job.trigger.sender, _RESOLVED)
        await update_findings(job, [replace(finding, state="dismissed", dismissal=dismissal)])


async def finding_of_thread(job: Job) -> Finding | None:
    """The finding in whose thread the trigger happened, if it did."""
    if not job.trigger.thread or not job.state.posted.threads:
        return None
    try:
        first_comment = await job.api.inline_comment(job.trigger.thread)
    except GitHubRefused:
        return None
    marker = await job.api.marker_of(first_comment)
    if not marker or marker.kind != "finding":
        return None
    return next((finding for finding in job.state.history.findings if finding.id == marker.key), None)


async def update_findings(job: Job, findings: Sequence[Finding]) -> None:
    """Store a change to findings between two reviews, and publish it."""
    state = job.state
    for finding in findings:
        if finding not in state.history.findings:
            state.update_finding(finding)
            state.posted.check_digest = ""
    await job.save()
    for finding in findings:
        await job.services.store.runs.update_finding_state(job.repo.id, job.number, finding)

    pull = await job.api.pull()
    if pull.state != "open":
        await sync_threads(job)
        return
    # This may turn the check green, which must not speak for code that came after the review.
    async with open_workspace(job, pull) as workspace:
        if not await workspace.is_covered_by(state):
            await mark_changed(job, workspace.diff)
    await publish(job)


async def _read_command(job: Job) -> tuple[list[Finding], str]:
    """The findings that the command names, by id or by its thread, and its reason."""
    words = job.trigger.words.split()
    findings = []
    while words and (finding := _finding_with_id(job, words[0])):
        findings.append(finding)
        words.pop(0)
    if not findings and (finding := await finding_of_thread(job)):
        findings.append(finding)
    elif words and _looks_like_an_id(words[0]):
        raise _NotDismissed(f"no finding has the id {markdown.code(words[0].strip('`'))}.")
    if not findings:
        raise _NotDismissed(
            "reply with `/review dismiss REASON` in the finding's own thread, or comment "
            "`/review dismiss ID REASON` with an id from the status comment."
        )

    reason = " ".join(words)
    for finding in findings:
        if finding.state not in ("open", "dismissed"):
            raise _NotDismissed(f"the finding `{finding.short_id}` is closed already.")
        if finding.state == "open" and job.state.rules.blocks(finding) and not is_a_reason(reason):
            raise _NotDismissed("this finding fails the check, so put your reason after the command.")
    return findings, reason


def is_a_reason(text: str) -> bool:
    """Whether it has words, other than the placeholder that our own advice shows."""
    return any(character.isalnum() for character in text) and text.strip("`") != "REASON"


def _finding_with_id(job: Job, word: str) -> Finding | None:
    match = _ID.fullmatch(word)
    if not match:
        return None
    named = [finding for finding in job.state.history.findings if finding.id.startswith(match[1].lower())]
    return named[0] if len(named) == 1 else None


def _looks_like_an_id(word: str) -> bool:
    return bool(_ID.fullmatch(word)) and any(character.isdigit() for character in word)


async def _explain_that_resolving_is_not_enough(job: Job, finding: Finding) -> None:
    text = (
        f"Resolving the conversation does not clear this finding, since the repository fails on "
        f"{job.state.rules.fail_on}. Fix it, or reply `/review dismiss REASON`."
    )
    await job.api.comment_once(Marker("reply", f"resolved-{finding.id}"), text, job.trigger.thread)
