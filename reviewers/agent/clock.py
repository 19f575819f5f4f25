"""An agent's deadline. Time spent in a queue for the model does not count against it."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext


class Clock:
    """Counts down from the moment that it is made. While it is paused, so is its parent."""

    def __init__(self, seconds: float, parent: "Clock | None" = None) -> None:
        self.seconds = seconds
        self._parent = parent
        self._deadline = time.monotonic() + seconds
        self._pauses = 0  # several subagents may each be pausing their lead's clock
        self._paused_at = 0.0
        self._timeout: asyncio.Timeout | None = None

    @property
    def seconds_left(self) -> float:
        now = self._paused_at if self._pauses else time.monotonic()
        return self._deadline - now

    @asynccontextmanager
    async def enforced(self) -> AsyncIterator[None]:
        """Raise `TimeoutError` if the time runs out inside the block."""
        try:
            async with asyncio.timeout(self.seconds_left) as self._timeout:
                yield
        finally:
            self._timeout = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        if not self._pauses:
            self._paused_at = time.monotonic()
        self._pauses += 1
        self._reschedule()
        try:
            with self._parent.paused() if self._parent else nullcontext():
                yield
        finally:
            self._pauses -= 1
            if not self._pauses:
                self._deadline += time.monotonic() - self._paused_at
            self._reschedule()

    def _reschedule(self) -> None:
        if not self._timeout or self._timeout.expired():
            return
        if self._pauses and self.seconds_left > 0:
            self._timeout.reschedule(None)
        else:
            self._timeout.reschedule(asyncio.get_running_loop().time() + self.seconds_left)
