"""The HTTP client under OpenAI's and Anthropic's SDKs, which expect to speak to their makers' servers."""

import json
import os
from typing import Any

import httpx2

from reviewers.llm.failures import web_page_error
from reviewers.llm.model import ModelError, ModelSpec

# The SDKs add these headers from the environment, whichever server they call.
_HEADER_VARIABLES = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_HEADER_LIST_VARIABLES = ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS")  # lines of `Name: value`


def create_client(
    sdk_client: type[httpx2.AsyncClient], spec: ModelSpec, timeout: httpx2.Timeout
) -> httpx2.AsyncClient:
    """Extend an SDK's own client class, which holds its transport and limits."""
    withheld = _headers_to_withhold(spec)

    class Client(sdk_client):  # type: ignore[valid-type, misc]
        async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
            for name, value in withheld:
                if request.headers.get(name) == value:
                    del request.headers[name]
            return await _as_stream(await super().send(request, **options))

    return Client(timeout=timeout)


def _headers_to_withhold(spec: ModelSpec) -> set[tuple[str, str]]:
    """Headers from the SDKs' variables may hold a token, so only the SDK's own provider gets them."""
    if spec.provider in ("openai", "anthropic") and not spec.url:
        return set()
    headers = {(name.lower(), os.environ.get(variable, "")) for name, variable in _HEADER_VARIABLES.items()}
    for variable in _HEADER_LIST_VARIABLES:
        for line in os.environ.get(variable, "").splitlines():
            name, _, value = line.partition(":")
            headers.add((name.strip().lower(), value.strip()))
    return headers - {(name.lower(), value) for name, value in spec.headers}


async def _as_stream(response: httpx2.Response) -> httpx2.Response:
    """Turn a plain answer into a stream, or say what it is. An SDK would read it as an empty stream."""
    content_type = response.headers.get("content-type", "")
    if not response.is_success or not content_type.startswith(("application/json", "text/html")):
        return response
    await response.aread()
    if response.text.lstrip().startswith("<"):
        raise web_page_error(response.text)
    try:
        event = _as_event(response.json())
    except (ValueError, TypeError, AttributeError):  # perhaps a stream under the wrong type
        return response
    return httpx2.Response(200, text=event, request=response.request)


def _as_event(body: dict[str, Any]) -> str:
    """A JSON answer as one server-sent event, or as none if it is empty."""
    if body.get("choices") and not body.get("error"):
        return f"data: {json.dumps(_as_chunk(body))}\n\n"
    if error := body.get("error") or body.get("message") or body.get("detail"):
        if not isinstance(error, dict):
            error = {"message": str(error)}
        return f"event: error\ndata: {json.dumps(body | {'error': error})}\n\n"
    if body.get("output") or body.get("content"):  # a whole reply of Responses, or of Anthropic's API
        raise ModelError(
            "the model's server does not stream its replies (switch that on, or use `compatible`)"
        )
    return ""


def _as_chunk(completion: dict[str, Any]) -> dict[str, Any]:
    choices = []
    for choice in completion["choices"]:
        message = choice.get("message") or {}
        calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or ())]
        delta = message | {"tool_calls": calls}
        choices.append(choice | {"delta": delta, "finish_reason": choice.get("finish_reason") or "stop"})
    return completion | {"object": "chat.completion.chunk", "choices": choices}
