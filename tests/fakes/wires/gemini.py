"""Gemini's API. Calls arrive whole, and the first of each reply carries a signature that must come back."""

import json
import re
from contextlib import suppress

from tests.fakes.model import Raw
from tests.fakes.wires.streams import event, pieces
from tests.fakes.wires.wire import Wire, chat_body, chat_messages, signature, text_of

_ERRORS = {
    "overloaded": (503, "UNAVAILABLE"),
    "quota": (429, "RESOURCE_EXHAUSTED"),
    "server": (500, "INTERNAL"),
    "invalid": (400, "INVALID_ARGUMENT"),
}
_DAILY_QUOTA = {
    "@type": "type.googleapis.com/google.rpc.QuotaFailure",
    "violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}],
}
_ENDINGS = {"stop": "STOP", "length": "MAX_TOKENS", "refusal": "SAFETY"}


class Gemini(Wire):
    provider = "gemini"
    model = "gemini-3.8-flash"

    def read(self, path, sent):
        model = re.fullmatch(r"/v1beta/models/(.*):streamGenerateContent\?alt=sse", path)[1]
        messages = []
        for content in sent["contents"]:
            parts = content["parts"]
            calls = [part["functionCall"] for part in parts if "functionCall" in part]
            results = [part["functionResponse"]["response"] for part in parts if "functionResponse" in part]
            messages += chat_messages(
                "assistant" if content["role"] == "model" else "user",
                texts=[part["text"] for part in parts if "text" in part and not part.get("thought")],
                calls=[(call["name"], call["args"]) for call in calls],
                results=[text for result in results for text in result.values()],
            )
        tools = [
            (tool["name"], tool["description"], tool["parameters_json_schema"])
            for group in sent.get("tools", ())
            for tool in group["functionDeclarations"]
        ]
        config = sent["generationConfig"]
        system = text_of(sent["systemInstruction"]["parts"])
        effort = config.get("thinkingConfig", {}).get("thinking_level", "").lower() or None
        return chat_body(model, config.get("maxOutputTokens"), tools, system, messages), effort

    def objection(self, request):
        for content in request.sent["contents"]:
            calls = [part for part in content["parts"] if "functionCall" in part]
            if calls and not calls[0].get("thoughtSignature"):
                return "Function call is missing a thought_signature in functionCall parts."

    def too_long(self, request, context_tokens):
        if request.tokens > context_tokens:
            return f"The input token count exceeds the maximum number of tokens allowed ({context_tokens})."

    def events(self, request, reply):
        usage = {"promptTokenCount": reply.input_tokens}

        def chunk(parts, **more):
            candidate = {"content": {"role": "model", "parts": parts}, **more}
            return event({"candidates": [candidate], "usageMetadata": usage, "modelVersion": request.model})

        if request.sent["generationConfig"].get("thinkingConfig", {}).get("include_thoughts"):
            yield from (chunk([{"text": piece, "thought": True}]) for piece in pieces(reply.thinking))
        yield from (chunk([{"text": piece}]) for piece in pieces(reply.text))
        for index, call in enumerate(reply.calls):
            with suppress(ValueError):  # a call that was cut off is not sent at all
                part = {"functionCall": {"name": call["name"], "args": json.loads(call["arguments"])}}
                yield chunk([part if index else part | {"thoughtSignature": signature(request.model)}])
        usage["candidatesTokenCount"] = reply.output_tokens - reply.reasoning_tokens
        usage["thoughtsTokenCount"] = reply.reasoning_tokens
        yield chunk([{"text": ""}], finishReason=_ENDINGS[reply.ending])

    def error(self, failure):
        status, name = _ERRORS[failure.kind]
        error = {"code": status, "status": name, "message": failure.message}
        if failure.kind == "overloaded":
            error["message"] = f"The model is overloaded. {failure.message}"
        if failure.kind == "quota":
            error["details"] = [_DAILY_QUOTA]
        return Raw({"error": error}, status)

    def error_event(self, failure):
        return event(self.error(failure).body)
