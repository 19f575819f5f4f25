"""What every wire format has in common: a reply before it is encoded, and the ways to fail."""

import hashlib
import json
from base64 import b64encode
from dataclasses import dataclass, field

from tests.fakes.model import Raw, Request

THOUGHT = "Let me think. "


@dataclass
class WireRequest(Request):
    """A request in the shape of a chat completion's, which scripts read. `sent` is the body as it came."""

    sent: dict = field(default_factory=dict)
    effort: str | None = None

    @property
    def cap(self):
        return self.body.get("max_tokens") or self.body.get("max_completion_tokens")


@dataclass
class Reply:
    calls: list  # each has an `id`, a `name` and `arguments`
    text: str
    ending: str  # "stop", "length" or "refusal"
    input_tokens: int = 0
    output_tokens: int = 0  # reasoning included
    reasoning_tokens: int = 0

    @property
    def thinking(self):
        return (THOUGHT * self.reasoning_tokens)[: 4 * self.reasoning_tokens]


@dataclass
class Failure:
    """An error, which each provider reports in its own way."""

    kind: str  # "overloaded", "quota", "server" or "invalid"
    message: str = "Something went wrong."
    inside_200: bool = False


class Wire:
    """A provider's protocol. A subclass adds `read`, `events`, `error` and `error_event`."""

    provider: str
    model: str
    base_path = ""
    content_type = "text/event-stream"
    cuts_prompts = False

    def objection(self, request):
        """Why the provider would answer this request with a 400, if it would."""

    def too_long(self, request, context_tokens):
        if request.tokens + (request.cap or 0) > context_tokens:
            return f"This model's maximum context length is {context_tokens} tokens. Lower max_tokens."

    def failure(self, failure):
        """The whole answer, as a `Raw`."""
        if failure.inside_200:
            return Raw(self.error_event(failure), headers={"Content-Type": self.content_type})
        return self.error(failure)


def signature(value):
    return b64encode(hashlib.sha256(json.dumps(value, sort_keys=True).encode()).digest()).decode()


def chat_body(model, cap, tools, system, messages):
    """`tools` are triples of name, description and schema."""
    functions = [dict(zip(("name", "description", "parameters"), tool, strict=True)) for tool in tools]
    return {
        "model": model,
        "max_tokens": cap,
        "tools": [{"type": "function", "function": function} for function in functions],
        "messages": [{"role": "system", "content": system}, *messages],
    }


def chat_messages(role, texts=(), calls=(), results=()):
    """One turn as chat messages. `calls` are pairs of name and arguments."""
    text = "\n".join(texts)
    if role == "assistant":
        functions = [{"name": name, "arguments": json.dumps(arguments)} for name, arguments in calls]
        return [{"role": role, "content": text, "tool_calls": [{"function": each} for each in functions]}]
    messages = [{"role": "tool", "content": result} for result in results]
    return [*messages, {"role": "user", "content": text}] if text else messages


def text_of(content):
    """The text of a string, or of a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if "text" in block)
