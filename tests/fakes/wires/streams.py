"""Server-sent events, and a chat completion as a stream of them."""

import json

PIECE_CHARACTERS = 2000


def event(data, name=None):
    head = f"event: {name}\n" if name else ""
    return f"{head}data: {json.dumps(data)}\n\n".encode()


def pieces(text):
    """A text in the fragments that a stream carries it in: at least two, unless it is too short."""
    size = max(1, min(PIECE_CHARACTERS, len(text) // 2))
    return [text[start : start + size] for start in range(0, len(text), size)]


def completion_events(completion):
    (choice,) = completion["choices"]
    head = completion | {"object": "chat.completion.chunk", "usage": None}

    def chunk(delta, finish_reason=None):
        return event(head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})

    yield chunk({"role": "assistant"})
    message = choice["message"]
    for field in ("reasoning", "reasoning_content", "content", "refusal"):
        for piece in pieces(message.get(field) or ""):
            yield chunk({field: piece})
    if "reasoning_details" in message:
        yield chunk({"reasoning_details": message["reasoning_details"]})
    for index, call in enumerate(message.get("tool_calls", ())):
        function = call["function"]
        yield chunk({"tool_calls": [call | {"index": index, "function": function | {"arguments": ""}}]})
        for piece in pieces(function["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, choice["finish_reason"])
    if completion.get("usage"):
        yield event(head | {"choices": [], "usage": completion["usage"]})
    yield b"data: [DONE]\n\n"
