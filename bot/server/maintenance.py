"""What a process does unasked."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NoReturn

from sqlalchemy import Engine

from bot.server import git_cache, jobs
from bot.server.metrics import DELIVERIES, GIT_CACHE
from bot.store.chores import Chores
from bot.store.database import OUTAGES
from bot.store.retention import Retention
from bot.store.run_tables import DAY_SECONDS
from handlers.events.missed import fetch_again, missed_since
from handlers.github.client import Client, GitHubRefused, GitHubUnavailable

log = logging.getLogger(__name__)
HOUR_SECONDS = 3600
# A finished job's id is what drops a repeated delivery, and GitHub can repeat one for up to a week.
_JOB_DAYS = 8
_LOG_LAG_SECONDS = 600  # GitHub's log may list an attempt late


async def every(seconds: float, chore: Callable[[], Awaitable[None]]) -> NoReturn:
    while True:
        try:
            await chore()
        except (GitHubUnavailable, GitHubRefused, *OUTAGES) as error:
            log.warning("a periodic task failed, and will be tried again: %s", error)
        except Exception:
            log.exception("a periodic task failed, and will be tried again")
        await asyncio.sleep(seconds)


class CatchUp:
    """Taking in the deliveries that found nobody listening."""

    def __init__(self, engine: Engine, app: Client, interval: float) -> None:
        self._chores, self._app, self._interval = Chores(engine), app, interval
        self._fetched: set[str] = set()
        self._unless_within = 0.0  # a process that has just started may well have missed something

    async def __call__(self) -> None:
        now, done_up_to = time.time(), await self._chores.claim("catch up", self._unless_within)
        self._unless_within = self._interval / 2
        if done_up_to is None:
            return
        missed = await missed_since(
            self._app, max(done_up_to - _LOG_LAG_SECONDS, now - (_JOB_DAYS - 1) * DAY_SECONDS)
        )
        for attempt in missed:
            if attempt.guid not in self._fetched and (read := await fetch_again(self._app, attempt)):
                await jobs.accept(read)
                DELIVERIES.labels("fetched_again").inc()
                log.info("fetched the missed delivery %s", attempt.guid)
            self._fetched.add(attempt.guid)
        self._fetched = {attempt.guid for attempt in missed}
        await self._chores.finish("catch up", now)


async def expire(engine: Engine, days: int) -> None:
    if await Chores(engine).claim("expire", HOUR_SECONDS / 2):
        await Retention(engine).delete_before(time.time() - days * DAY_SECONDS)
        await jobs.delete_finished_before(time.time() - _JOB_DAYS * DAY_SECONDS)


async def tidy_git_cache(engine: Engine, mirrors: Path, cap_bytes: int) -> None:
    """Each machine has its own, and learns here of an uninstall that another one handled."""
    cached = await asyncio.to_thread(git_cache.installations_in, mirrors)
    await asyncio.to_thread(git_cache.remove, mirrors, cached - await Retention(engine).installations())
    GIT_CACHE.set(await asyncio.to_thread(git_cache.trim, mirrors, cap_bytes))
