"""One request to a provider, through pydantic-ai. Slow to import: only `Endpoint` loads it."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, cast

from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from reviewers.base.text import tokens_in
from reviewers.llm.endpoint import Busy, ModelSpec, RateLimited
from reviewers.llm.model import ModelError, ModelReply, ModelRequest, Prompt, ToolCall, Usage
from reviewers.llm.providers import bind

_CAP_REJECTED = re.compile(r"max_(completion_|output_)?tokens", re.IGNORECASE)

# We ask every provider for caching and no retries; those that have neither need not say so.
warnings.simplefilter("ignore", exceptions.UnsupportedSettingWarning)


class ProviderClient:
    def __init__(self, address: ModelSpec) -> None:
        models, self._client = bind(address)
        # Servers disagree on how to cap output. Try each spelling, then no cap, and keep what works.
        self._ways = [*((model, True) for model in models), (models[0], False)]

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()

    async def send(self, request: ModelRequest) -> ModelReply:
        way = model, capped = self._ways[0]
        settings = ModelSettings(cache=True, max_retries=0)
        if capped:
            settings["max_tokens"] = request.max_output_tokens
        tools = [
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        parameters = ModelRequestParameters(function_tools=tools)
        try:
            response = await model_request(
                model, list(_messages(request)), model_settings=settings, model_request_parameters=parameters
            )
        except exceptions.ModelHTTPError as error:
            status, cause = error.status_code, _cause(error.body)
            if capped and status in (400, 422) and _CAP_REJECTED.search(cause) and "context" not in cause:
                self._ways = [other for other in self._ways if other is not way]
                return await self.send(request)
            message = f"the model answered {status}: {cause}"
            if status == 429:
                raise RateLimited(message, error.retry_after) from error
            passing = status == 408 or status >= 500
            raise (Busy(message, error.retry_after) if passing else ModelError(message)) from error
        except exceptions.ModelConnectionError as error:
            raise Busy("the model could not be reached", None) from error
        except Exception as error:  # each SDK fails in its own way on an answer that it does not expect
            raise ModelError(f"the model call failed ({type(error).__name__})") from error
        return _reply(response, request, model.model_name)


def _cause(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return " ".join(str(body or "no reason given").split())


def _messages(request: ModelRequest) -> Iterator[messages.ModelMessage]:
    for turn in request.turns:
        if isinstance(turn, Prompt):
            results = [messages.ToolReturnPart(call.name, text, call.id) for call, text in turn.results]
            text = [messages.UserPromptPart(turn.text)] if turn.text else []
            yield messages.ModelRequest([*results, *text], instructions=request.system)
        else:
            yield cast(messages.ModelResponse, turn.original)


def _reply(response: messages.ModelResponse, request: ModelRequest, asked_for: str) -> ModelReply:
    calls = tuple(
        ToolCall(
            call.tool_call_id,
            call.tool_name,
            call.args if isinstance(call.args, str) else call.args_as_json_str(),
        )
        for call in response.tool_calls
    )
    size = tokens_in(
        "".join([response.text or "", response.thinking or "", *(c.name + c.arguments for c in calls)])
    )
    # A server that reports no usage must not review for free.
    usage = Usage(
        calls=1,
        input_tokens=response.usage.input_tokens or request.input_tokens,
        cached_tokens=response.usage.cache_read_tokens,
        output_tokens=response.usage.output_tokens or size,
        models=(response.model_name or asked_for,),
    )
    cut_off = response.finish_reason == "length"
    return ModelReply(
        calls, usage, cut_off, size + 20 * len(calls), response, response.usage.cache_write_tokens
    )
