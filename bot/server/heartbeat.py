"""Telling live workers from dead ones, and taking over the jobs of the dead.

Silence is timed by each observer's own clock, so machines need not agree on the time, and an
outage of the database makes nobody look dead.
"""

import asyncio
import logging
import os
import threading
import time
import uuid
from collections.abc import Awaitable, Callable
from typing import NoReturn

from bot.server.metrics import WORKERS
from bot.store.database import OUTAGES
from bot.store.workers import Workers
from reviewers.guard.guard import SHUTDOWN

log = logging.getLogger(__name__)
_BEATS_IN_TAKEOVER = 6
# A retired worker that was only frozen can wake and claim a last job, so we look more than once.
_TAKEOVERS_UNTIL_FORGOTTEN = 2
_LEAVING_SECONDS = 2


class Heartbeat:
    def __init__(self, workers: Workers, takeover_seconds: float) -> None:
        self.id = uuid.uuid4().hex
        self.interval = takeover_seconds / _BEATS_IN_TAKEOVER
        self._workers, self._takeover_seconds = workers, takeover_seconds
        self._beaten_at = float("-inf")
        self._seen: dict[str, tuple[int | None, float]] = {}  # each worker's count, and since when

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self._beaten_at < self._takeover_seconds / 2

    async def confirm(self) -> None:
        """Returns once it is certain that nobody has taken over our jobs."""
        while not self.is_fresh:
            await asyncio.sleep(self.interval / 4)

    async def keep_beating(self) -> NoReturn:
        while True:
            try:
                await self._beat()
            except OUTAGES:
                log.warning("the database is not answering")
            await asyncio.sleep(self.interval)

    async def _beat(self) -> None:
        started = time.monotonic()
        counts = await self._workers.beat(self.id)
        if counts.get(self.id) is None:
            log.error("this worker was silent for so long that another took over its jobs; exiting")
            self.leave(1)
        if not self.is_fresh:  # the others may have been cut off just as we were
            self._seen.clear()
        self._beaten_at, now = started, time.monotonic()
        self._seen = {
            id: (count, self._seen[id][1] if id in self._seen and self._seen[id][0] == count else now)
            for id, count in counts.items()
        }
        WORKERS.set(sum(count is not None for count in counts.values()))

    async def take_over(self, recover: Callable[[str], Awaitable[None]]) -> None:
        seen, seen_at = dict(self._seen), self._beaten_at
        for id, (count, since) in seen.items():
            silence = (seen_at - since) / self._takeover_seconds
            if count is None:
                await recover(id)
                await self._workers.release(id, forget=silence > _TAKEOVERS_UNTIL_FORGOTTEN)
            elif silence > 1:
                log.warning("taking over from the silent worker %s", id)
                await self._workers.retire_if_still_at(id, count)

    def leave(self, status: int) -> NoReturn:
        """Hand our jobs to the others, and exit without unwinding.

        This blocks the event loop on purpose. A job that ran on would find the guard shut or its
        connections closed, and post that as a failure.
        """
        SHUTDOWN.set()
        retiring = threading.Thread(target=self._workers.retire, args=[self.id])
        retiring.start()
        retiring.join(_LEAVING_SECONDS)  # without the database, the others notice our silence
        os._exit(status)
