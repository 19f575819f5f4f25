"""Keeping a run's events as they happen, for whoever stores them."""

import asyncio
import logging
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from reviewers.agent.events import Event, PhaseStarted, Spent, UnitEnded
from reviewers.findings.finding import Finding
from reviewers.llm.model import Usage
from reviewers.review.report import Report

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 1
_HEARTBEAT_SECONDS = 10
SILENCE_SECONDS = 60  # an unfinished run that was not saved for this long has lost its process


@dataclass(frozen=True)
class Run:
    repository: str  # owner/name, or a folder
    scope: str
    repository_id: int | None = None
    installation: int | None = None
    pull: int | None = None
    requested_by: str | None = None
    confirmed_by: str | None = None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started_at: float = field(default_factory=time.time)
    finished_at: float | None = None
    outcome: str = "running"  # then a report's status, "answered", "done", "cancelled" or "failed"
    usage: Usage = Usage()
    report: Report | None = None


class RunLog(Protocol):
    async def save(self, run: Run, new_events: Sequence[tuple[float, Event]]) -> None: ...

    async def restate(self, repository_id: int, pull: int, finding: Finding) -> None:
        """Note a finding's new state between two reviews."""


class Recorder:
    """A listener. Inside `async with`, it stores the run as it goes and how it ended."""

    def __init__(self, run: Run, log: RunLog) -> None:
        self.run, self._log = run, log
        self.units = self.units_done = 0
        self._unsaved: list[tuple[float, Event]] = []
        self._over = asyncio.Event()

    def __call__(self, event: Event) -> None:
        self._unsaved.append((time.time(), event))
        if isinstance(event, Spent):
            self.run = replace(self.run, usage=self.run.usage + event.usage)
        elif isinstance(event, PhaseStarted):
            self.units += event.units
        elif isinstance(event, UnitEnded):
            self.units_done = min(self.units, self.units_done + 1)

    def finish(self, outcome: str, report: Report | None = None) -> None:
        self.run = replace(self.run, outcome=outcome, report=report, finished_at=time.time())

    async def __aenter__(self) -> "Recorder":
        self._saving = asyncio.create_task(self._keep_saving())
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if not self.run.finished_at:
            self.finish("cancelled" if kind is asyncio.CancelledError else "failed")
        self._over.set()
        await self._saving

    async def _keep_saving(self) -> None:
        last, next_heartbeat = False, 0.0
        while not last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._over.wait(), _FLUSH_SECONDS)
            last, events, self._unsaved = self._over.is_set(), self._unsaved, []
            if events or last or time.monotonic() >= next_heartbeat:
                await self._save(events, last=last)
                next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS

    async def _save(self, events: list[tuple[float, Event]], *, last: bool) -> None:
        try:
            await self._log.save(self.run, events)
        except Exception:  # a moment's outage must not cost the rest of the record, nor the review
            if last:
                raise
            logger.warning("a run could not be saved; trying again", exc_info=True)
            self._unsaved[:0] = events
