"""Anthropic's Messages API. Thinking is signed, and the signature is bound to the list of tools."""

from tests.fakes.model import Raw
from tests.fakes.wires.streams import event, pieces
from tests.fakes.wires.wire import Wire, chat_body, chat_messages, signature, text_of

STALE_THINKING = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
_ERRORS = {
    "overloaded": (529, "overloaded_error"),
    "quota": (402, "billing_error"),
    "server": (500, "api_error"),
    "invalid": (400, "invalid_request_error"),
}
_ENDINGS = {"length": "max_tokens", "refusal": "refusal"}


class Anthropic(Wire):
    provider = "anthropic"
    model = "claude-sonnet-5-5"

    def read(self, path, sent):
        assert path.partition("?")[0] == "/v1/messages", path
        messages = []
        for message in sent["messages"]:
            blocks = message["content"]
            messages += chat_messages(
                message["role"],
                texts=[block["text"] for block in blocks if block["type"] == "text"],
                calls=[(block["name"], block["input"]) for block in blocks if block["type"] == "tool_use"],
                results=[text_of(block["content"]) for block in blocks if block["type"] == "tool_result"],
            )
        tools = [(tool["name"], tool["description"], tool["input_schema"]) for tool in sent.get("tools", ())]
        body = chat_body(sent["model"], sent["max_tokens"], tools, text_of(sent.get("system")), messages)
        return body, claude_effort(sent)

    def objection(self, request):
        sent = request.sent
        if sent.get("tool_choice", {}).get("type") in ("any", "tool"):
            return "A forced tool choice is not supported with this model."
        drops_stale_blocks = "block_binding" in sent.get("thinking", {})
        for message in sent["messages"]:
            for block in message["content"]:
                is_stale = block["type"] == "thinking" and block["signature"] != signature(request.tools)
                if is_stale and not drops_stale_blocks:
                    return STALE_THINKING
        return budget_objection(sent, request.cap)

    def too_long(self, request, context_tokens):
        if request.tokens > context_tokens:
            return f"prompt is too long: {request.tokens} tokens > {context_tokens} maximum"

    def events(self, request, reply):
        cached = reply.input_tokens // 2 if request.round > 1 and "cache_control" in str(request.sent) else 0
        usage = {"input_tokens": reply.input_tokens - cached, "cache_read_input_tokens": cached}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "model": request.model}
        yield _event(
            "message_start", message=message | {"content": [], "usage": usage | {"output_tokens": 1}}
        )
        yield _event("ping")
        for index, (block, deltas) in enumerate(_blocks(request, reply)):
            yield _event("content_block_start", index=index, content_block=block)
            for delta in deltas:
                yield _event("content_block_delta", index=index, delta=delta)
            yield _event("content_block_stop", index=index)
        reason = _ENDINGS.get(reply.ending, "tool_use" if reply.calls else "end_turn")
        usage = {"output_tokens": reply.output_tokens}
        yield _event("message_delta", delta={"stop_reason": reason}, usage=usage)
        yield _event("message_stop")

    def error(self, failure):
        status, kind = _ERRORS[failure.kind]
        return Raw({"type": "error", "error": {"type": kind, "message": failure.message}}, status)

    def error_event(self, failure):
        return event(self.error(failure).body, "error")


def claude_effort(fields):
    if fields.get("thinking", {}).get("type") in ("disabled", "between_tools"):
        return "none"
    return fields.get("output_config", {}).get("effort")


def budget_objection(fields, cap):
    if fields.get("thinking", {}).get("budget_tokens", 0) >= cap:
        return "`max_tokens` must be greater than `thinking.budget_tokens`."


def _event(kind, **fields):
    return event({"type": kind, **fields}, kind)


def _blocks(request, reply):
    """Each block of a reply as it starts, with the deltas that complete it."""
    if reply.reasoning_tokens:
        deltas = [{"type": "thinking_delta", "thinking": piece} for piece in pieces(reply.thinking)]
        deltas.append({"type": "signature_delta", "signature": signature(request.tools)})
        yield {"type": "thinking", "thinking": "", "signature": ""}, deltas
    if reply.text:
        deltas = [{"type": "text_delta", "text": piece} for piece in pieces(reply.text)]
        yield {"type": "text", "text": ""}, deltas
    for call in reply.calls:
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in pieces(call["arguments"])]
        yield {"type": "tool_use", "id": call["id"], "name": call["name"], "input": {}}, deltas
