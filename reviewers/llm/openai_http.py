"""The HTTP client for servers that speak OpenAI's protocols, not all of which stream when asked to."""

import json
from typing import Any

import httpx2
from openai import DefaultAioHttpClient


class AlwaysStreamingClient(DefaultAioHttpClient):
    """Passes on a plain JSON answer as a stream of one event. The SDK would read it as an empty stream."""

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        response = await super().send(request, **options)
        if not response.is_success or "application/json" not in response.headers.get("content-type", ""):
            return response
        await response.aread()
        try:
            event = _as_chunk(response.json())
        except (ValueError, TypeError, AttributeError):  # no completion: the SDK will say what is wrong
            return response
        return httpx2.Response(200, text=f"data: {json.dumps(event)}\n\n" if event else "", request=request)


def _as_chunk(completion: dict[str, Any]) -> dict[str, Any] | None:
    if completion.get("error"):
        return completion
    choices = []
    for choice in completion.get("choices") or ():
        message = choice.get("message") or {}
        calls = [call | {"index": index} for index, call in enumerate(message.get("tool_calls") or ())]
        delta = message | {"tool_calls": calls}
        choices.append(choice | {"delta": delta, "finish_reason": choice.get("finish_reason") or "stop"})
    return completion | {"object": "chat.completion.chunk", "choices": choices} if choices else None
