"""Our requests and replies, to and from pydantic-ai's."""

import re
from collections.abc import Iterator
from typing import cast

from pydantic_ai import messages
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from reviewers.base.text import estimate_tokens
from reviewers.llm.model import ModelReply, ModelRequest, Prompt, ToolCall, ToolSpec, Usage

_TOKENS_AROUND_A_CALL = 20  # a tool call's id and framing
# How model families write a call, up to the tool's name: Qwen, JSON, Mistral, gpt-oss, GLM, Llama.
_CALL_OPENING = r"""<function=|"name"\s*:\s*"|\[TOOL_CALLS\]|to=functions\.|<tool_call>\s*|^\["""


def to_parameters(request: ModelRequest) -> ModelRequestParameters:
    return ModelRequestParameters(function_tools=[_to_definition(tool) for tool in request.tools])


def _to_definition(tool: ToolSpec) -> ToolDefinition:
    return ToolDefinition(
        name=tool.name, description=tool.description, parameters_json_schema=tool.parameters, strict=False
    )


def to_messages(request: ModelRequest) -> Iterator[messages.ModelMessage]:
    for turn in request.turns:
        if isinstance(turn, Prompt):
            yield messages.ModelRequest(_to_parts(turn), instructions=request.system)
        else:
            yield cast(messages.ModelResponse, turn.original)


def _to_parts(prompt: Prompt) -> list[messages.ModelRequestPart]:
    """A note goes at the end of the last result: Mistral's models reject a user message after results."""
    if not prompt.results:
        return [messages.UserPromptPart(prompt.text)]
    results = [messages.ToolReturnPart(call.name, text, call.id) for call, text in prompt.results]
    if prompt.text:
        results[-1].content = f"{results[-1].content}\n\n{prompt.text}"
    return [*results]


def to_usage(response: messages.ModelResponse, request: ModelRequest) -> Usage:
    """Count a reply, whole or not. Estimates stand in for missing counts, so that no call is free."""
    reported = response.usage
    output_tokens = reported.output_tokens
    if not output_tokens or response.state != "complete":  # the final count comes last in a stream
        output_tokens = max(output_tokens, _estimate_output(response))
    reasoning_tokens = reported.output_reasoning_tokens
    if not reasoning_tokens and response.thinking:
        reasoning_tokens = estimate_tokens(response.thinking)
    return Usage(
        calls=1,
        input_tokens=reported.input_tokens or request.input_tokens,
        cached_tokens=reported.cache_read_tokens,
        output_tokens=output_tokens,
        reasoning_tokens=min(reasoning_tokens, output_tokens),
        estimated_calls=0 if reported.input_tokens else 1,
    )


def to_reply(response: messages.ModelResponse, request: ModelRequest, usage: Usage) -> ModelReply:
    calls = tuple(map(_to_tool_call, response.tool_calls))
    original = response
    if not calls and not response.text:
        # Servers reject an empty turn, and reasoning that led to nothing is not worth sending back.
        original = messages.ModelResponse([messages.TextPart("(no answer)")])
    return ModelReply(
        calls=calls,
        usage=usage,
        cut_off=response.finish_reason == "length",
        size=_estimate_output(original) + _TOKENS_AROUND_A_CALL * len(calls),
        original=original,
        calls_as_text=_calls_in_text(response.text or "", request, calls),
    )


def _to_tool_call(part: messages.ToolCallPart) -> ToolCall:
    arguments = part.args if isinstance(part.args, str) else part.args_as_json_str()
    return ToolCall(part.tool_call_id, part.tool_name, arguments)


def _estimate_output(response: messages.ModelResponse) -> int:
    output = [response.text or "", response.thinking or ""]
    output += [call.name + call.arguments for call in map(_to_tool_call, response.tool_calls)]
    return estimate_tokens("".join(output))


def _calls_in_text(text: str, request: ModelRequest, parsed: tuple[ToolCall, ...]) -> tuple[str, ...]:
    """The tools that the text calls. One that was also really called is taken for an echo."""
    uncalled = {tool.name for tool in request.tools} - {call.name for call in parsed}
    if not uncalled:
        return ()
    names = "|".join(map(re.escape, sorted(uncalled)))
    return tuple(match["tool"] for match in re.finditer(rf"(?:{_CALL_OPENING})(?P<tool>{names})\b", text))
