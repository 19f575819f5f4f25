"""One request to a provider, through pydantic-ai. Slow to import: only `Endpoint` loads it."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from pydantic_ai import exceptions, messages
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model as SdkModel
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from reviewers.base.text import estimate_tokens
from reviewers.llm.model import (
    ModelError,
    ModelReply,
    ModelRequest,
    ModelSpec,
    Prompt,
    RateLimited,
    RetryableModelError,
    ToolCall,
    ToolSpec,
    Usage,
)
from reviewers.llm.providers import bind

_CAP_REJECTED = re.compile(r"max_(completion_|output_)?tokens", re.IGNORECASE)
_TOKENS_AROUND_A_CALL = 20  # a tool call's id and framing

# We ask every provider for caching and no retries; those that have neither need not say so.
warnings.simplefilter("ignore", exceptions.UnsupportedSettingWarning)


class _RequestStyle(NamedTuple):
    """One way to ask a server for a limit on its output, or for none."""

    model: SdkModel
    capped: bool


class ProviderClient:
    """Translates our requests and replies to and from pydantic-ai's. It leaves retries to `Endpoint`."""

    def __init__(self, spec: ModelSpec) -> None:
        binding = bind(spec)
        self._http_client = binding.http_client
        # Servers disagree on how to cap output. Try each spelling, then no cap, and keep what works.
        self._styles = [_RequestStyle(model, capped=True) for model in binding.models]
        self._styles.append(_RequestStyle(binding.models[0], capped=False))

    async def close(self) -> None:
        if self._http_client:
            await self._http_client.aclose()

    async def send(self, request: ModelRequest) -> ModelReply:
        style = self._styles[0]
        settings = ModelSettings(cache=True, max_retries=0)
        if style.capped:
            settings["max_tokens"] = request.max_output_tokens
        parameters = ModelRequestParameters(function_tools=[_to_definition(tool) for tool in request.tools])
        try:
            response = await model_request(
                style.model,
                list(_to_messages(request)),
                model_settings=settings,
                model_request_parameters=parameters,
            )
        except exceptions.ModelHTTPError as error:
            if style.capped and _rejects_the_cap(error):
                # A concurrent call may have dropped this style already.
                self._styles = [other for other in self._styles if other is not style]
                return await self.send(request)
            raise _to_model_error(error) from error
        except exceptions.ModelConnectionError as error:
            raise RetryableModelError("the model could not be reached") from error
        except Exception as error:  # each SDK fails in its own way on an answer that it does not expect
            raise ModelError(f"the model call failed ({type(error).__name__})") from error
        return _to_reply(response, request, style.model.model_name)


def _rejects_the_cap(error: exceptions.ModelHTTPError) -> bool:
    """Whether the server refused the output cap itself, and not a request too long for its context."""
    if error.status_code not in (400, 422):
        return False
    reason = _error_text(error.body)
    return bool(_CAP_REJECTED.search(reason)) and "context" not in reason


def _to_model_error(error: exceptions.ModelHTTPError) -> ModelError:
    status = error.status_code
    message = f"the model answered {status}: {_error_text(error.body)}"
    if status == 429:
        return RateLimited(message, error.retry_after)
    if status == 408 or status >= 500:
        return RetryableModelError(message, error.retry_after)
    return ModelError(message)


def _error_text(body: Any) -> str:
    """The innermost message of an error's body, on one line."""
    while isinstance(body, dict):
        inner = body.get("error") or body.get("message")
        if not inner:
            break
        body = inner
    return " ".join(str(body or "no reason given").split())


def _to_definition(tool: ToolSpec) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
    )


def _to_messages(request: ModelRequest) -> Iterator[messages.ModelMessage]:
    for turn in request.turns:
        if isinstance(turn, Prompt):
            results = [messages.ToolReturnPart(call.name, text, call.id) for call, text in turn.results]
            text = [messages.UserPromptPart(turn.text)] if turn.text else []
            yield messages.ModelRequest([*results, *text], instructions=request.system)
        else:
            yield cast(messages.ModelResponse, turn.original)


def _to_tool_call(part: messages.ToolCallPart) -> ToolCall:
    arguments = part.args if isinstance(part.args, str) else part.args_as_json_str()
    return ToolCall(part.tool_call_id, part.tool_name, arguments)


def _to_reply(response: messages.ModelResponse, request: ModelRequest, requested_model: str) -> ModelReply:
    calls = tuple(map(_to_tool_call, response.tool_calls))
    output = [response.text or "", response.thinking or ""]
    output += [call.name + call.arguments for call in calls]
    estimated_tokens = estimate_tokens("".join(output))
    # Our estimates stand in for missing counts: a server that reports no usage must not review for free.
    usage = Usage(
        calls=1,
        input_tokens=response.usage.input_tokens or request.input_tokens,
        cached_tokens=response.usage.cache_read_tokens,
        output_tokens=response.usage.output_tokens or estimated_tokens,
        models=(response.model_name or requested_model,),
    )
    return ModelReply(
        calls=calls,
        usage=usage,
        cut_off=response.finish_reason == "length",
        size=estimated_tokens + _TOKENS_AROUND_A_CALL * len(calls),
        original=response,
        cache_writes=response.usage.cache_write_tokens,
    )
