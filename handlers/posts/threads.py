"""Inline comments: one thread for each defect, for the life of the pull request."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from handlers.github.client import GitHubRefused
from handlers.github.markers import Marker, read_marker
from handlers.github.payloads import Comment
from handlers.posts import markdown
from handlers.pull.job import Job
from handlers.pull.state import PullState
from reviewers.base.text import count
from reviewers.findings.finding import Finding, FindingState
from reviewers.git.diff import Hunk, parse_hunks

log = logging.getLogger(__name__)
_CLOSED = {"fixed": "Fixed", "dismissed": "Dismissed", "withdrawn": "Withdrawn"}


async def sync_threads(job: Job) -> None:
    """Make the threads say what the stored findings say."""
    state = job.state
    defects = [finding for finding in state.report.findings if finding.is_defect] if state.report else []
    new = [] if state.halt else [finding for finding in defects if finding.id not in state.announced]
    if not new and not _outdated(state):
        return
    existing = await job.api.our_comments("finding", inline=True)
    if new:
        adopt_threads(state, {f.id: existing[f.id] for f in new if f.id in existing})
        await _open_threads(job, new, existing)
    if outdated := _outdated(state):
        await _update_threads(job, outdated, existing)
    await job.save()


def _outdated(state: PullState) -> list[Finding]:
    return [f for f in state.history.findings if state.threads.get(f.id, f.state) != f.state]


def adopt_threads(state: PullState, existing: dict[str, Comment]) -> None:
    """Threads can know more than the state, if that was lost. What people closed there stays closed."""
    markers = filter(None, (read_marker(comment.body or "") for comment in existing.values()))
    shown = {marker.key: marker.state for marker in markers}
    news = {id: said for id, said in shown.items() if state.threads.get(id) != said}
    state.threads |= news
    state.restate(
        {id: cast(FindingState, said) for id, said in news.items() if said in ("dismissed", "withdrawn")}
    )


async def _open_threads(job: Job, new: Sequence[Finding], existing: dict[str, Comment]) -> None:
    state = job.state
    changed = {file.path for file in state.report.files} if state.report else set()
    patches = await job.api.patches({finding.path for finding in new} & changed)
    hunks = {path: parse_hunks(patch) for path, patch in patches.items()}
    pinned = {f.id: comment for f in new if (comment := _pinned(f, hunks.get(f.path, ())))}
    chosen = dict(list(pinned.items())[: state.max_comments])
    posted = await _post_review(job, {id: comment for id, comment in chosen.items() if id not in existing})
    state.threads |= dict.fromkeys(posted, "open")
    state.announced += [finding.id for finding in new]


async def _post_review(job: Job, comments: dict[str, dict[str, Any]]) -> list[str]:
    """Returns the ids that got a thread."""
    if not comments:
        return []

    async def find() -> bool:
        return not comments.keys().isdisjoint(await job.api.our_comments("finding", inline=True))

    body = f"Linepin found {count(len(comments), 'new defect')}."
    review = {
        "commit_id": job.state.head,
        "event": "COMMENT",
        "body": body,
        "comments": list(comments.values()),
    }
    try:
        await job.api.client.write("POST", f"{job.api.pull_url}/reviews", review, find=find)
    except GitHubRefused as refusal:
        if refusal.status != 422:
            raise
        # GitHub rejects a whole review for one anchor, and does not say which.
        log.warning("a review was rejected: %s", refusal)
        items = list(comments.items())
        halves = (items[: len(items) // 2], items[len(items) // 2 :]) if len(items) > 1 else ()
        return [id for half in halves for id in await _post_review(job, dict(half))]
    return list(comments)


def _pinned(finding: Finding, hunks: Sequence[Hunk]) -> dict[str, Any] | None:
    """A range must lie in one of GitHub's hunks. One that does not shrinks, and loses its suggestion."""
    side, kinds = finding.side, "+ " if finding.side == "RIGHT" else "-"
    numbered = ([row.number(side) or 0 for row in hunk if row.kind in kinds] for hunk in hunks)
    inside = ([n for n in numbers if finding.start_line <= n <= finding.line] for numbers in numbered)
    if not (lines := max(inside, key=len, default=[])):
        return None
    whole = (lines[0], lines[-1]) == (finding.start_line, finding.line)
    body = _body(replace(finding, committable=finding.committable and whole))
    start = {"start_line": lines[0], "start_side": side} if len(lines) > 1 else {}
    return {"path": finding.path, "body": body, "line": lines[-1], "side": side, **start}


async def _update_threads(job: Job, findings: Sequence[Finding], existing: dict[str, Comment]) -> None:
    nodes = await job.api.thread_nodes() if await job.api.may_write_contents() else {}
    for finding in findings:
        if comment := existing.get(finding.id):
            # The old anchor may no longer fit a suggestion.
            await job.api.edit_comment(comment.id, _body(replace(finding, committable=False)), inline=True)
            node, closed = nodes.get(comment.id), finding.state != "open"
            if node and node.resolved != closed:
                with suppress(GitHubRefused):
                    await job.api.set_resolved(node, closed)
        job.state.threads[finding.id] = finding.state


def headline(finding: Finding) -> str:
    unverified = "" if finding.verified else " (unverified)"
    return f"**{finding.severity.capitalize()}{unverified}:** {markdown.inline(finding.title)}"


def _body(finding: Finding) -> str:
    parts = [headline(finding), markdown.prose(finding.body)]
    if finding.rule:
        parts.append(f"Rule: {markdown.path(finding.rule)}")
    if finding.lenses:
        parts.append(f"<sub>Found by: {', '.join(finding.lenses)}</sub>")
    if finding.suggestion is not None and finding.state == "open":
        committable = finding.committable and "<!-- linepin" not in finding.suggestion
        parts.append(
            markdown.fenced(finding.suggestion, "suggestion")
            if committable
            else markdown.code_block(finding.suggestion)
        )
    text = "\n\n".join(filter(None, parts))
    if finding.state != "open":
        text = f"**{_CLOSED[finding.state]}.**\n\n{markdown.folded('The finding', text)}"
    return Marker("finding", finding.id, finding.state).above(text)
