"""Recording a run and its events as they happen."""

import asyncio
import logging
import time
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from reviewers.agent.events import Event, PhaseStarted, TokensSpent, UnitEnded
from reviewers.findings.finding import Finding
from reviewers.llm.model import Usage
from reviewers.review.forecast import UsageSample
from reviewers.review.report import Report

logger = logging.getLogger(__name__)

_FLUSH_SECONDS = 1
_HEARTBEAT_SECONDS = 10
SILENCE_SECONDS = 60  # an unfinished run that was not saved for this long has lost its process


@dataclass(frozen=True)
class Run:
    """One review, fix or answer, as the panel lists it."""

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
    usage_sample: UsageSample | None = None  # of a complete review, for later estimates


class RunLog(Protocol):
    """Where runs are stored. Each event comes with the time at which it happened."""

    async def save(self, run: Run, new_events: Sequence[tuple[float, Event]]) -> None: ...

    async def usage_samples(self, key: str) -> Sequence[UsageSample]:
        """The samples of the latest runs with this key."""

    async def update_finding_state(self, repository_id: int, pull: int, finding: Finding) -> None:
        """Note a finding's new state between two reviews."""


class Recorder:
    """A listener that, inside `async with`, saves a run's events as they come, and then its outcome."""

    def __init__(self, run: Run, log: RunLog) -> None:
        self.run = run
        self.units = 0
        self.units_done = 0
        self.log = log
        self._unsaved: list[tuple[float, Event]] = []
        self._ended = asyncio.Event()

    def __call__(self, event: Event) -> None:
        self._unsaved.append((time.time(), event))
        if isinstance(event, TokensSpent):
            self.run = replace(self.run, usage=self.run.usage + event.usage)
        elif isinstance(event, PhaseStarted):
            self.units += event.units
        elif isinstance(event, UnitEnded):
            self.units_done = min(self.units, self.units_done + 1)

    def note_sample(self, sample: UsageSample | None) -> None:
        self.run = replace(self.run, usage_sample=sample)

    def finish(self, outcome: str, report: Report | None = None) -> None:
        self.run = replace(self.run, outcome=outcome, report=report, finished_at=time.time())

    async def __aenter__(self) -> "Recorder":
        self._saving = asyncio.create_task(self._keep_saving())
        return self

    async def __aexit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if not self.run.finished_at:
            self.finish("cancelled" if error_type is asyncio.CancelledError else "failed")
        self._ended.set()
        await self._saving

    async def _keep_saving(self) -> None:
        """Save new events at short intervals. With none, save the run now and then to show that it lives."""
        next_heartbeat = 0.0
        is_last = False
        while not is_last:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ended.wait(), _FLUSH_SECONDS)
            is_last = self._ended.is_set()
            if self._unsaved or is_last or time.monotonic() >= next_heartbeat:
                await self._save(is_last=is_last)
                next_heartbeat = time.monotonic() + _HEARTBEAT_SECONDS

    async def _save(self, *, is_last: bool) -> None:
        events = self._unsaved
        self._unsaved = []
        try:
            await self.log.save(self.run, events)
        except Exception:  # a moment's outage must not cost the rest of the record, nor the review
            if is_last:
                raise
            logger.warning("a run could not be saved; trying again", exc_info=True)
            self._unsaved = events + self._unsaved
