"""One streamed request to a provider, through pydantic-ai. Slow to import: only `Endpoint` loads it."""

import asyncio
import logging
import warnings
from collections.abc import Callable
from dataclasses import replace
from datetime import date

from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model as SdkModel
from pydantic_ai.models import StreamedResponse
from pydantic_ai.settings import ModelSettings

from reviewers.llm.deprecation import advise_successor, describe_deprecation
from reviewers.llm.failures import check_ending, to_model_error
from reviewers.llm.model import DEFAULT_EFFORT, ModelReply, ModelRequest, ModelSpec, Usage
from reviewers.llm.prices import cost_of
from reviewers.llm.providers import bind
from reviewers.llm.translation import to_messages, to_parameters, to_reply, to_usage
from reviewers.llm.truncation import check_prompt_was_read

# We ask every provider for caching and no retries; those that have neither need not say so.
warnings.simplefilter("ignore", exceptions.UnsupportedSettingWarning)
# This one reads as a fault in the library's source. `ProviderClient` logs its own.
warnings.simplefilter("ignore", exceptions.DeprecatedModelWarning)

_log = logging.getLogger(__name__)


class ProviderClient:
    """Makes one attempt at a request, and counts what it used. It leaves retries to `Endpoint`."""

    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec
        self._binding = bind(spec)
        self._rejects_effort = False
        self.max_output_tokens = spec.max_output_tokens or self._binding.max_output_tokens
        if notice := self._binding.model.profile.get("deprecation"):
            _log.warning(
                "%s. %s", describe_deprecation(spec, notice, date.today()), advise_successor(spec, notice)
            )

    async def close(self) -> None:
        if self._binding.http_client:
            await self._binding.http_client.aclose()

    async def send(self, request: ModelRequest, on_output: Callable[[], None]) -> ModelReply:
        """Stream a reply, calling `on_output` as each piece of it arrives."""
        try:
            response = await self._stream_with_effort_if_accepted(request, on_output)
        except Exception as error:
            raise to_model_error(error) from error
        usage = self._count(response, request)
        check_ending(response)
        if self._spec.url:  # the providers' own servers reject a prompt that is too long
            check_prompt_was_read(request, replace(usage, input_tokens=response.usage.input_tokens))
        return to_reply(response, request, usage)

    async def _stream_with_effort_if_accepted(
        self, request: ModelRequest, on_output: Callable[[], None]
    ) -> messages.ModelResponse:
        """Where a name does not say whether a model reasons, only its server can tell."""
        model, without_effort = self._binding.model, self._binding.without_effort
        if not without_effort:
            return await self._stream(model, request, on_output)
        is_chosen = self._spec.effort or request.effort not in (None, DEFAULT_EFFORT)
        if self._rejects_effort or not (is_chosen or self._binding.likely_reasons):
            return await self._stream(without_effort, request, on_output)
        try:
            return await self._stream(model, request, on_output)
        except exceptions.ModelRequestRejectedError:
            response = await self._stream(without_effort, request, on_output)
        self._rejects_effort = True  # since the same request was accepted without it
        return response

    async def _stream(
        self, model: SdkModel, request: ModelRequest, on_output: Callable[[], None]
    ) -> messages.ModelResponse:
        """Read a reply to its end. Whatever becomes of it, add what it used to the request's progress."""
        opening = model_request_stream(
            model,
            list(to_messages(request)),
            model_settings=self._settings(request),
            model_request_parameters=to_parameters(request),
        )
        stream = None
        is_billed = False
        try:
            async with opening as stream:
                request.progress.begin()
                await _read_to_end(stream, on_output)
            is_billed = stream.finish_reason is not None
            return stream.get()
        except asyncio.CancelledError:
            is_billed = True  # for what it sent, at least
            raise
        finally:
            response = stream.get() if stream else messages.ModelResponse([])
            if is_billed or response.parts:
                request.progress.usage += self._count(response, request)

    def _settings(self, request: ModelRequest) -> ModelSettings:
        max_tokens = min(request.max_output_tokens, self.max_output_tokens or request.max_output_tokens)
        effort = self._binding.fit_effort(request.effort or self._spec.effort or DEFAULT_EFFORT, max_tokens)
        return ModelSettings(
            max_tokens=max_tokens,
            thinking=False if effort == "none" else effort,
            extra_headers=dict(self._spec.headers),
            cache=True,
            max_retries=0,
        )

    def _count(self, response: messages.ModelResponse, request: ModelRequest) -> Usage:
        usage = replace(to_usage(response, request), models=(response.model_name or self._spec.name,))
        if self._spec.provider == "openrouter" and response.usage.cost is not None:
            return replace(usage, cost=float(response.usage.cost))  # it depends on the host that was picked
        return replace(usage, cost=cost_of(self._spec, usage, response.usage.cache_write_tokens))


async def _read_to_end(stream: StreamedResponse, on_output: Callable[[], None]) -> None:
    on_output()
    try:
        async for _ in stream:
            on_output()
    except asyncio.CancelledError:
        await stream.cancel()  # merely closing Bedrock's stream would wait for its next event
        raise
