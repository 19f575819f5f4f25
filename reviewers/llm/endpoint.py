"""A configured model: its name, price and limits, and calls to it with retries."""

import asyncio
import importlib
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
    DEFAULT_EFFORT,
    Effort,
    ModelError,
    ModelReply,
    ModelRequest,
    ModelSpec,
    ModelUnavailable,
    RetryableModelError,
    Usage,
)
from reviewers.llm.prices import cost_of, listed_context_tokens
from reviewers.llm.server_queue import ServerQueue

if TYPE_CHECKING:
    from reviewers.llm.client import ProviderClient

_UNKNOWN_CONTEXT_TOKENS = 128_000
_MAX_PAID_ATTEMPTS = 3  # a reply that broke off is paid for too
_MAX_ERROR_LENGTH = 400
_MIN_SECRET_HEADER_LENGTH = 8  # masking a value such as `1` would garble the message
_backoff = wait_exponential_jitter(0.5, max=20, jitter=0.5)


class Endpoint:
    """The `Model` that calls a real provider."""

    def __init__(self, spec: ModelSpec, queue: ServerQueue | None = None) -> None:
        self._spec = spec
        self._queue = queue or ServerQueue()
        self._client: ProviderClient | None = None
        self._connect_lock = asyncio.Lock()

    @property
    def name(self) -> str:
        return self._spec.full_name

    @property
    def effort(self) -> Effort:
        return self._spec.effort or DEFAULT_EFFORT

    @cached_property
    def context_tokens(self) -> int:
        return self._spec.context_tokens or listed_context_tokens(self._spec) or _UNKNOWN_CONTEXT_TOKENS

    @property
    def max_output_tokens(self) -> int | None:
        """The operator's limit, or the library's, which is known only once it has been imported."""
        return self._client.max_output_tokens if self._client else self._spec.max_output_tokens

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return cost_of(self._spec, Usage(input_tokens=input_tokens, output_tokens=output_tokens))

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
        """Send the request, and retry failures that may pass."""
        progress = request.progress
        paid_limit = progress.usage.calls + _MAX_PAID_ATTEMPTS
        out_of_time = stop_before_delay(request.seconds_left)

        def must_stop(state: RetryCallState) -> bool:
            return _out_of_attempts(state) or out_of_time(state) or progress.usage.calls >= paid_limit

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(RetryableModelError),
            wait=_seconds_to_wait,
            stop=must_stop,
            before_sleep=lambda _: progress.begin(),
            reraise=True,
        )
        try:
            reply: ModelReply = await retrying(self._attempt, await self.connect(), request)
        except ModelUnavailable as error:
            raise ModelUnavailable(self._without_secrets(str(error))) from error
        except (InputError, ModelError) as error:
            raise ModelError(self._without_secrets(str(error))) from error
        return reply

    async def _attempt(self, client: "ProviderClient", request: ModelRequest) -> ModelReply:
        async with self._queue.wait_for_turn(request.patience) as on_output:
            return await client.send(request, on_output)

    def _without_secrets(self, message: str) -> str:
        """Providers echo keys in their errors, and this text is published."""
        secrets = [value for _, value in self._spec.headers if len(value) >= _MIN_SECRET_HEADER_LENGTH]
        for secret in filter(None, [self._spec.key, *secrets]):
            message = message.replace(secret, MASK)
        return shorten(mask(message), _MAX_ERROR_LENGTH)


def _last_error(state: RetryCallState) -> RetryableModelError:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, RetryableModelError)
    return error


def _out_of_attempts(state: RetryCallState) -> bool:
    return state.attempt_number >= _last_error(state).max_attempts


def _seconds_to_wait(state: RetryCallState) -> float:
    retry_after = _last_error(state).retry_after
    return _backoff(state) if retry_after is None else retry_after
