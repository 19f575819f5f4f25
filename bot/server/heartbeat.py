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
from typing import NamedTuple, NoReturn

from bot.server.metrics import WORKERS
from bot.store.coordination import WorkerRegistry
from bot.store.statements import OUTAGES
from reviewers.guard.guard import SHUTDOWN

log = logging.getLogger(__name__)
_BEATS_PER_TAKEOVER_PERIOD = 6
# A retired worker that was only frozen can wake and claim a last job, so we look more than once.
_TAKEOVER_PERIODS_UNTIL_FORGOTTEN = 2
_RETIRE_TIMEOUT_SECONDS = 2


class _LastBeat(NamedTuple):
    """A worker's count of heartbeats, and when we first saw it at that count."""

    beats: int | None  # None once it is retired
    seen_at: float


class Heartbeat:
    """This worker's sign of life, and its watch on the others'."""

    def __init__(self, registry: WorkerRegistry, takeover_seconds: float) -> None:
        self.worker_id = uuid.uuid4().hex
        self.interval = takeover_seconds / _BEATS_PER_TAKEOVER_PERIOD
        self._registry = registry
        self._takeover_seconds = takeover_seconds
        self._own_beat_at = float("-inf")
        self._last_beats: dict[str, _LastBeat] = {}

    @property
    def is_fresh(self) -> bool:
        """Whether our last beat is so recent that nobody can have taken over our jobs."""
        return time.monotonic() - self._own_beat_at < self._takeover_seconds / 2

    async def wait_until_fresh(self) -> None:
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
        started_at = time.monotonic()
        counts = await self._registry.beat(self.worker_id)
        if counts.get(self.worker_id) is None:
            log.error("this worker was silent for so long that another took over its jobs; exiting")
            self.retire_and_exit(1)
        if not self.is_fresh:  # the others may have been cut off just as we were
            self._last_beats.clear()
        self._own_beat_at = started_at
        self._note_counts(counts)
        live_workers = [worker for worker, beats in counts.items() if beats is not None]
        WORKERS.set(len(live_workers))

    def _note_counts(self, counts: dict[str, int | None]) -> None:
        """Restart the clock of each worker whose count has moved, and drop the workers that are gone."""
        now = time.monotonic()
        earlier = self._last_beats
        self._last_beats = {}
        for worker, beats in counts.items():
            if worker in earlier and earlier[worker].beats == beats:
                self._last_beats[worker] = earlier[worker]
            else:
                self._last_beats[worker] = _LastBeat(beats, seen_at=now)

    async def take_over(self, recover_jobs: Callable[[str], Awaitable[None]]) -> None:
        """Retire the workers that have fallen silent, and recover the jobs of those already retired."""
        # Both are copied, because beats go on during the awaits below.
        last_beats = dict(self._last_beats)
        observed_at = self._own_beat_at
        for worker, last in last_beats.items():
            silent_periods = (observed_at - last.seen_at) / self._takeover_seconds
            if last.beats is None:
                await recover_jobs(worker)
                forget = silent_periods > _TAKEOVER_PERIODS_UNTIL_FORGOTTEN
                await self._registry.clean_up_after(worker, forget=forget)
            elif silent_periods > 1:
                log.warning("taking over from the silent worker %s", worker)
                await self._registry.retire_if_still_at(worker, last.beats)

    def retire_and_exit(self, status: int) -> NoReturn:
        """Hand our jobs to the others, and exit without unwinding.

        This blocks the event loop on purpose. A job that ran on would find the guard shut or its
        connections closed, and post that as a failure.
        """
        SHUTDOWN.set()
        retiring = threading.Thread(target=self._registry.retire, args=[self.worker_id])
        retiring.start()
        retiring.join(_RETIRE_TIMEOUT_SECONDS)  # without the database, the others notice our silence
        os._exit(status)
