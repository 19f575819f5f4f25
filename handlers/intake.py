"""The quick first look at a trigger: who may, and what the running review must hear at once."""

import time
from contextlib import suppress
from dataclasses import replace
from typing import Any

from handlers.events.commands import help_text
from handlers.events.triggers import Trigger
from handlers.github.client import GitHubRefused
from handlers.pull.job import Job
from handlers.pull.services import Services


async def take_in(services: Services, trigger: Trigger) -> list[Trigger]:
    """Returns the triggers that need a job of their own."""
    if not trigger.number:
        numbers = await services.store.pulls.numbers_with_head(trigger.repo, trigger.sha or "")
        named = [trigger.model_copy(update={"number": number}) for number in numbers]
        return [admitted for each in named for admitted in await take_in(services, each)]
    job = Job(services, trigger)
    if trigger.kind == "command":
        return [trigger] if await _admit_command(job) else []
    if trigger.kind in ("opened", "pushed", "closed"):
        await _note_move(job)
    return [] if trigger.kind == "closed" else [trigger]


async def _admit_command(job: Job) -> bool:
    trigger, verb = job.trigger, job.trigger.command and job.trigger.command.verb
    if not await job.api.is_writer(trigger.sender):
        await job.refuse("Nothing was started: `/review` commands need write permission on this repository.")
        return False
    if verb in ("cancel", "pause", "resume"):
        await _switch(job, verb)
    if trigger.comment:
        with suppress(GitHubRefused):  # the comment may be gone already
            await job.api.react(trigger.comment, inline=trigger.thread is not None)
    if verb == "help":
        await job.reply(help_text())
    elif verb == "mistyped":
        await job.reply("Nothing was started. Did you mean `/review`?")
    return verb not in ("cancel", "pause", "help", "mistyped")


async def _note_move(job: Job) -> None:
    """A close that was missed and fetched later must not undo a reopening."""
    at, changes = job.trigger.received_at, {"moved_at": time.time()}
    if at >= (await job.controls()).closed_as_of:
        changes |= {"closed": job.trigger.kind == "closed", "closed_as_of": at}
    await _signal(job, **changes)


async def _switch(job: Job, verb: str) -> None:
    """A delivery that was missed and fetched later must not undo a newer command."""
    controls, at = await job.controls(), job.trigger.received_at
    changes: dict[str, Any] = {} if verb == "resume" else {"stopped_at": max(at, controls.stopped_at)}
    if verb != "cancel" and at >= controls.switched_at:
        changes |= {"paused": verb == "pause", "switched_at": at}
    await _signal(job, **changes)


async def _signal(job: Job, **changes: Any) -> None:
    await job.services.store.pulls.save_controls(
        job.repo, job.number, replace(await job.controls(), **changes)
    )
