"""A configured model: its name, price and context, and calls to it with retries."""

import asyncio
import importlib
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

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
from reviewers.llm.model import (
    ModelError,
    ModelReply,
    ModelRequest,
    ModelSpec,
    Provider,
    RetryableModelError,
    Usage,
)

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

    from reviewers.llm.client import ProviderClient


# The provider ids of genai-prices, where they differ from ours. With None it goes by the model's name.
_PRICE_LISTS: dict[Provider, str | None] = {"gemini": "google", "bedrock": "aws", "compatible": None}
_UNKNOWN_CONTEXT_TOKENS = 128_000
_backoff = wait_exponential_jitter(0.5, max=20, jitter=0.5)


class Endpoint:
    """The `Model` that calls a real provider."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._client: ProviderClient | None = None
        self._connect_lock = asyncio.Lock()

    @property
    def name(self) -> str:
        return self._spec.full_name

    @cached_property
    def context_tokens(self) -> int:
        if self._spec.context_tokens:
            return self._spec.context_tokens
        listing = self._look_up_price(Usage())
        if listing and listing.model.context_window:
            return listing.model.context_window
        return _UNKNOWN_CONTEXT_TOKENS

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self._cost(Usage(input_tokens=input_tokens, output_tokens=output_tokens))

    async def connect(self) -> "ProviderClient":
        """Import the provider's SDK and create its client. That takes seconds, so callers start it early."""
        async with self._connect_lock:
            if not self._client:
                module = await asyncio.to_thread(importlib.import_module, "reviewers.llm.client")
                self._client = await asyncio.to_thread(module.ProviderClient, self._spec)
            return self._client

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def reply(self, request: ModelRequest) -> ModelReply:
        """Send the request, retry failures that may pass, and put a price on the reply."""
        out_of_time = stop_before_delay(request.seconds_left)
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(RetryableModelError),
            wait=_seconds_to_wait,
            stop=lambda state: _out_of_attempts(state) or out_of_time(state),
            reraise=True,
        )
        try:
            client = await self.connect()
            reply: ModelReply = await retrying(client.send, request)
        except (InputError, ModelError) as error:
            # Providers echo keys in their errors, and this text is published.
            message = str(error)
            if self._spec.key:
                message = message.replace(self._spec.key, MASK)
            raise ModelError(shorten(mask(message), 200)) from error
        cost = self._cost(reply.usage, reply.cache_writes)
        return replace(reply, usage=replace(reply.usage, cost=cost))

    def _cost(self, usage: Usage, cache_writes: int = 0) -> float | None:
        listing = self._look_up_price(usage, cache_writes)
        return float(listing.total_price) if listing else None

    def _look_up_price(self, usage: Usage, cache_writes: int = 0) -> "PriceCalculation | None":
        import genai_prices

        counts = genai_prices.Usage(
            input_tokens=usage.input_tokens,
            cache_read_tokens=usage.cached_tokens,
            cache_write_tokens=cache_writes,
            output_tokens=usage.output_tokens,
        )
        price_list = _PRICE_LISTS.get(self._spec.provider, self._spec.provider)
        try:
            return genai_prices.calc_price(counts, self._spec.name, provider_id=price_list)
        except (LookupError, ValueError):  # an unlisted model, or counts that do not add up
            return None


def _last_error(state: RetryCallState) -> RetryableModelError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RetryableModelError)
    return error


def _out_of_attempts(state: RetryCallState) -> bool:
    return state.attempt_number >= _last_error(state).max_attempts


def _seconds_to_wait(state: RetryCallState) -> float:
    retry_after = _last_error(state).retry_after
    return _backoff(state) if retry_after is None else retry_after
