"""Keeping an eye on a pull request while its review runs."""

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.github.payloads import Pull
from handlers.posts.status import show_progress
from handlers.pull.decide import CANCELLED, CLOSED, PAUSED, SUPERSEDED
from handlers.pull.job import Job
from handlers.pull.state import Verdict
from reviewers.review.recording import Recorder

T = TypeVar("T")
_POLL_SECONDS = 0.5
_FIRST_PROGRESS_SECONDS, _PROGRESS_SECONDS = 5, 20
_LAGGING_READS = 4


class Interrupted(Exception):
    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


async def settled_pull(job: Job, *, after_push: bool) -> tuple[Pull, float]:
    """The pull request, once pushes have stopped coming and GitHub's API has caught up with them.

    With it comes the last move that it is known to include.
    """
    settle = job.services.push_settle_seconds
    while True:
        moved_at = (await job.controls()).moved_at
        if not after_push or (wait := moved_at + settle - time.time()) <= 0:
            break
        await asyncio.sleep(wait)
    pull = await job.api.pull()
    for _ in range(_LAGGING_READS):
        if pull.head.sha != job.trigger.replaced_sha or time.time() > job.trigger.received_at + settle + 5:
            break
        await asyncio.sleep(0.5)
        pull = await job.api.pull()
    return pull, moved_at


async def ensure_unmoved(job: Job, pull: Pull) -> None:
    now = await job.api.pull()
    if now.state != "open" or now.version != pull.version:
        raise Interrupted(SUPERSEDED if now.state == "open" else CLOSED)


async def watched(
    job: Job, pull: Pull, known_move: float, recorder: Recorder, work: Coroutine[Any, Any, T]
) -> T:
    """The work's result, unless a push, a close or a command gets there first."""
    working = asyncio.create_task(work)
    helpers = [
        asyncio.create_task(_watch(job, pull, known_move)),
        asyncio.create_task(_report(job, recorder)),
    ]
    try:
        await asyncio.wait([working, helpers[0]], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            helpers[0].result()
        return working.result()
    finally:
        for task in (working, *helpers):
            task.cancel()
        await asyncio.gather(working, *helpers, return_exceptions=True)


async def _watch(job: Job, pull: Pull, known_move: float) -> None:
    while True:
        await asyncio.sleep(_POLL_SECONDS)
        controls = await job.controls()
        if controls.stopped_at > job.trigger.received_at:
            raise Interrupted(PAUSED if controls.paused else CANCELLED)
        if controls.moved_at != known_move:
            with suppress(GitHubUnavailable):
                await ensure_unmoved(job, pull)
                known_move = controls.moved_at


async def _report(job: Job, recorder: Recorder) -> None:
    await asyncio.sleep(_FIRST_PROGRESS_SECONDS)
    while True:
        with suppress(GitHubUnavailable, GitHubRefused):
            await show_progress(job, recorder)
        await asyncio.sleep(_PROGRESS_SECONDS)
