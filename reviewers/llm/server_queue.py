"""Telling a server that is busy with our other calls from one that is dead."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from reviewers.llm.model import ModelUnavailable

_LONGEST_WAIT = 10  # in multiples of a call's patience


class ServerQueue:
    """The calls to one server, which may answer only one at a time."""

    def __init__(self) -> None:
        self._last_heard = 0.0

    @asynccontextmanager
    async def wait_for_turn(self, patience: float) -> AsyncIterator[Callable[[], None]]:
        """Fail a call whose reply does not begin. Yields what the call must call on each sign of life."""

        def on_output() -> None:
            self._last_heard = time.monotonic()
            watchdog.cancel()

        sent_at = time.monotonic()
        try:
            async with asyncio.timeout(None) as timeout:
                watchdog = asyncio.create_task(self._expire_on_silence(timeout, sent_at, patience))
                try:
                    yield on_output
                finally:
                    watchdog.cancel()
        except TimeoutError as error:
            waited = time.monotonic() - sent_at
            raise ModelUnavailable(f"the model timed out after {waited:.0f} s with no answer") from error

    async def _expire_on_silence(self, timeout: asyncio.Timeout, sent_at: float, patience: float) -> None:
        while True:
            silent_since = max(sent_at, self._last_heard)
            deadline = min(silent_since + patience, sent_at + _LONGEST_WAIT * patience)
            if deadline <= time.monotonic():
                timeout.reschedule(0)
                return
            await asyncio.sleep(deadline - time.monotonic())
