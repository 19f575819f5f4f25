"""Bedrock's ConverseStream API with Claude behind it, in AWS's binary event stream."""

import json
import re
import struct
import zlib
from urllib.parse import unquote

from tests.fakes.model import Raw
from tests.fakes.wires.anthropic import STALE_THINKING, budget_objection, claude_effort
from tests.fakes.wires.streams import pieces
from tests.fakes.wires.wire import Wire, chat_body, chat_messages, signature, text_of

_ERRORS = {
    "overloaded": (503, "ServiceUnavailableException"),
    "quota": (400, "ServiceQuotaExceededException"),
    "server": (500, "InternalServerException"),
    "invalid": (400, "ValidationException"),
}
_ENDINGS = {"length": "max_tokens", "refusal": "content_filtered"}
_STRING_HEADER = 7


class Bedrock(Wire):
    provider = "bedrock"
    model = "us.anthropic.claude-sonnet-5-5"
    content_type = "application/vnd.amazon.eventstream"

    def read(self, path, sent):
        model = unquote(re.fullmatch("/model/(.*)/converse-stream", path)[1])
        messages = []
        for message in sent["messages"]:
            messages += chat_messages(
                message["role"],
                texts=_blocks(message, "text"),
                calls=[(use["name"], use["input"]) for use in _blocks(message, "toolUse")],
                results=[text_of(result["content"]) for result in _blocks(message, "toolResult")],
            )
        specs = [tool["toolSpec"] for tool in sent["toolConfig"]["tools"] if "toolSpec" in tool]
        tools = [(spec["name"], spec["description"], spec["inputSchema"]["json"]) for spec in specs]
        body = chat_body(
            model, sent["inferenceConfig"]["maxTokens"], tools, text_of(sent["system"]), messages
        )
        return body, claude_effort(sent.get("additionalModelRequestFields", {}))

    def objection(self, request):
        for message in request.sent["messages"]:
            for reasoning in _blocks(message, "reasoningContent"):
                if reasoning["reasoningText"]["signature"] != signature(request.tools):
                    return STALE_THINKING
        return budget_objection(request.sent.get("additionalModelRequestFields", {}), request.cap)

    def too_long(self, request, context_tokens):
        if request.tokens > context_tokens:
            return "Input is too long for requested model."

    def events(self, request, reply):
        yield _event("messageStart", role="assistant")
        for index, (start, deltas) in enumerate(_content(request, reply)):
            if start:
                yield _event("contentBlockStart", contentBlockIndex=index, start=start)
            for delta in deltas:
                yield _event("contentBlockDelta", contentBlockIndex=index, delta=delta)
            yield _event("contentBlockStop", contentBlockIndex=index)
        reason = _ENDINGS.get(reply.ending, "tool_use" if reply.calls else "end_turn")
        yield _event("messageStop", stopReason=reason)
        usage = {"inputTokens": reply.input_tokens, "outputTokens": reply.output_tokens}
        yield _event("metadata", usage=usage | {"totalTokens": sum(usage.values())}, metrics={"latencyMs": 1})

    def error(self, failure):
        status, name = _ERRORS[failure.kind]
        return Raw({"message": failure.message}, status, {"x-amzn-ErrorType": name})

    def error_event(self, failure):
        _, name = _ERRORS[failure.kind]
        headers = {":message-type": "exception", ":exception-type": name[0].lower() + name[1:]}
        return _frame(headers, {"message": failure.message})


def _blocks(message, kind):
    return [block[kind] for block in message["content"] if kind in block]


def _content(request, reply):
    """Each block of a reply: how it starts, if it says, and its deltas."""
    if reply.reasoning_tokens:
        parts = [
            *({"text": piece} for piece in pieces(reply.thinking)),
            {"signature": signature(request.tools)},
        ]
        yield None, [{"reasoningContent": part} for part in parts]
    if reply.text:
        yield None, [{"text": piece} for piece in pieces(reply.text)]
    for call in reply.calls:
        deltas = [{"toolUse": {"input": piece}} for piece in pieces(call["arguments"])]
        yield {"toolUse": {"toolUseId": call["id"], "name": call["name"]}}, deltas


def _event(kind, **payload):
    return _frame({":message-type": "event", ":event-type": kind}, payload)


def _frame(headers, payload):
    """Two lengths and their checksum, the headers, the payload, and a checksum of it all."""
    head = b""
    for name, value in (headers | {":content-type": "application/json"}).items():
        head += bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING_HEADER, len(value))
        head += value.encode()
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(head) + len(body), len(head))
    message = lengths + struct.pack(">I", zlib.crc32(lengths)) + head + body
    return message + struct.pack(">I", zlib.crc32(message))
