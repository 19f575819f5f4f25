"""Chat completions: OpenAI's own, and the dialects of vLLM, Ollama and OpenRouter."""

import re
from itertools import pairwise

from tests.fakes.model import Raw
from tests.fakes.wires.streams import completion_events, event
from tests.fakes.wires.wire import Wire, signature, text_of

ERRORS = {
    "overloaded": (529, "overloaded_error"),
    "quota": (429, "insufficient_quota"),
    "server": (500, "server_error"),
    "invalid": (400, "invalid_request_error"),
}
_ENDINGS = {"length": "length", "refusal": "content_filter"}


class OpenAIChat(Wire):
    provider = "openai"
    model = "a-gateways-alias"
    base_path = "/v1"

    def read(self, path, sent):
        """The request as a chat completion's body, and the effort that it asks for."""
        assert path.endswith("/chat/completions"), path
        messages = [message | {"content": text_of(message.get("content"))} for message in sent["messages"]]
        for message in messages:  # templates leave earlier reasoning out of the prompt
            for name in ("reasoning", "reasoning_content", "reasoning_details"):
                message.pop(name, None)
        return sent | {"messages": messages}, sent.get("reasoning_effort")

    def objection(self, request):
        if "max_tokens" in request.sent:
            return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."

    def events(self, request, reply):
        message = {"content": reply.text} | self.reasoning(request, reply)
        if reply.ending == "refusal":
            message = {"refusal": reply.text}
        message["tool_calls"] = [
            {"id": call["id"], "type": "function", "function": {n: call[n] for n in ("name", "arguments")}}
            for call in reply.calls
        ]
        reason = _ENDINGS.get(reply.ending, "tool_calls" if reply.calls else "stop")
        completion = {"id": "scripted", "created": 1, "model": request.model}
        completion["choices"] = [{"message": message, "finish_reason": reason}]
        if request.sent.get("stream_options", {}).get("include_usage"):
            completion["usage"] = self.usage(reply)
        return completion_events(completion)

    def reasoning(self, request, reply):
        return {}

    def usage(self, reply):
        return {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        }

    def error(self, failure):
        status, code = ERRORS[failure.kind]
        return Raw({"error": {"message": failure.message, "type": code, "code": code}}, status)

    def error_event(self, failure):
        return event(self.error(failure).body)


class MistralOnVllm(OpenAIChat):
    provider = "compatible"
    model = "mistralai/Devstral-Small-2507"

    def objection(self, request):
        for before, after in pairwise(request.messages):
            if (before["role"], after["role"]) == ("tool", "user"):
                return "Unexpected role 'user' after role 'tool'"
        for message in request.messages:
            if message["role"] == "assistant" and not (message["content"] or message.get("tool_calls")):
                return "Assistant message must have either content or tool_calls, but not none."
            if message["role"] == "tool" and not re.fullmatch("[a-zA-Z0-9]{9}", message["tool_call_id"]):
                return "Tool call id must be a-z, A-Z, 0-9, with a length of 9."

    def reasoning(self, request, reply):
        return {"reasoning_content": reply.thinking}


class Ollama(OpenAIChat):
    provider = "ollama"
    model = "gpt-oss:20b"
    cuts_prompts = True

    def read(self, path, sent):
        body, effort = super().read(path, sent)
        body.pop("max_completion_tokens", None)  # it knows only `max_tokens`
        return body, effort

    def objection(self, request):
        if request.effort not in (None, "none") and not request.model.startswith("gpt-oss"):
            return f'"{request.model}" does not support thinking'

    def reasoning(self, request, reply):
        return {"reasoning": reply.thinking}

    def usage(self, reply):
        return {name: count for name, count in super().usage(reply).items() if name.endswith("_tokens")}


class OpenRouter(OpenAIChat):
    """With Gemini behind it."""

    provider = "openrouter"
    model = "google/gemini-3.8-flash"
    base_path = "/api/v1"
    cost = 0.0125

    def read(self, path, sent):
        body, _ = super().read(path, sent)
        return body, sent.get("reasoning", {}).get("effort")

    def objection(self, request):
        for message in request.sent["messages"]:
            details = [detail.get("data") for detail in message.get("reasoning_details", ())]
            if message.get("tool_calls") and signature(request.model) not in details:
                return "Function call is missing a thought_signature."

    def events(self, request, reply):
        yield b": OPENROUTER PROCESSING\n\n"
        yield from super().events(request, reply)

    def reasoning(self, request, reply):
        detail = {"type": "reasoning.encrypted", "format": "google-gemini-v1", "index": 0}
        return {"reasoning_details": [detail | {"data": signature(request.model)}]}

    def usage(self, reply):
        return super().usage(reply) | {"cost": self.cost}

    def error(self, failure):
        status = {"overloaded": 529, "quota": 402, "server": 502, "invalid": 400}[failure.kind]
        return Raw({"error": {"message": failure.message, "code": status}}, status)

    def failure(self, failure):
        raw = self.error(failure)
        return Raw(raw.body) if failure.inside_200 else raw
