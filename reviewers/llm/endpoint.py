"""A configured model: its name, price and context, and calls to it with retries."""

import asyncio
import importlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, cast

from tenacity import (
    AsyncRetrying,
    RetryCallState,
    retry_if_exception_type,
    stop_before_delay,
    wait_exponential_jitter,
)

from reviewers.base.errors import InputError
from reviewers.base.secrets import MASK, mask
from reviewers.base.text import shorten
from reviewers.llm.model import ModelError, ModelReply, ModelRequest, Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

    from reviewers.llm.client import ProviderClient

Provider = Literal["anthropic", "openai", "compatible", "gemini", "azure", "bedrock"]
_PRICE_LISTS = {"gemini": "google", "bedrock": "aws", "compatible": None}
_UNKNOWN_CONTEXT_TOKENS = 128_000
_backoff = wait_exponential_jitter(0.5, max=20, jitter=0.5)


@dataclass(frozen=True)
class ModelSpec:
    provider: Provider
    name: str
    url: str | None = None
    key: str | None = field(default=None, repr=False)
    context_tokens: int | None = None
    region: str | None = None


class Busy(ModelError):
    """A failure that may pass: 429, 5xx, a lost connection."""

    attempts = 5

    def __init__(self, message: str, retry_after: float | None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimited(Busy):
    attempts = 9  # enough pauses to outlast a limit by the minute


class Endpoint:
    def __init__(self, address: ModelSpec) -> None:
        self._address = address
        self._wire: ProviderClient | None = None
        self._connecting = asyncio.Lock()

    @property
    def name(self) -> str:
        return f"{self._address.provider}:{self._address.name}"

    @cached_property
    def context_tokens(self) -> int:
        if self._address.context_tokens:
            return self._address.context_tokens
        listing = self._listing(Usage())
        return (listing and listing.model.context_window) or _UNKNOWN_CONTEXT_TOKENS

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._priced(Usage(input_tokens=input_tokens, output_tokens=output_tokens)).cost

    async def connect(self) -> "ProviderClient":
        """Import and bind the provider. That takes seconds, so callers start it early."""
        async with self._connecting:
            if not self._wire:
                wire = await asyncio.to_thread(importlib.import_module, "reviewers.llm.client")
                self._wire = await asyncio.to_thread(wire.ProviderClient, self._address)
            return self._wire

    async def close(self) -> None:
        if self._wire:
            await self._wire.close()

    async def reply(self, request: ModelRequest) -> ModelReply:
        too_late = stop_before_delay(request.seconds_left)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(Busy),
            wait=_pause,
            stop=lambda state: state.attempt_number >= _failure(state).attempts or too_late(state),
            reraise=True,
        )
        try:
            wire = await self.connect()
            reply: ModelReply = await retrying(wire.send, request)
        except (InputError, ModelError) as error:
            # Providers echo keys in their errors, and this text is published.
            message = str(error).replace(self._address.key or MASK, MASK)
            raise ModelError(shorten(mask(message), 200)) from error
        return replace(reply, usage=self._priced(reply.usage, reply.cache_writes))

    def _priced(self, usage: Usage, cache_writes: int = 0) -> Usage:
        listing = self._listing(usage, cache_writes)
        return replace(usage, cost=float(listing.total_price) if listing else None)

    def _listing(self, usage: Usage, cache_writes: int = 0) -> "PriceCalculation | None":
        import genai_prices

        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=cache_writes,
            output_tokens=usage.output_tokens,
        )
        price_list = _PRICE_LISTS.get(self._address.provider, self._address.provider)
        try:
            return genai_prices.calc_price(counts, self._address.name, provider_id=price_list)
        except (LookupError, ValueError):  # an unlisted model, or counts that do not add up
            return None


def _failure(state: RetryCallState) -> Busy:
    return cast(Busy, state.outcome and state.outcome.exception())


def _pause(state: RetryCallState) -> float:
    asked_for = _failure(state).retry_after
    return _backoff(state) if asked_for is None else asked_for
