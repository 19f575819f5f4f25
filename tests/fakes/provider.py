"""A loopback server that speaks one provider's wire format, and is as awkward as that provider.

It follows the scripts of `FakeModel`, which see every request in the shape of a chat completion's. A script
may also answer with a `Failure`, a `Refused`, a `BrokenOff` or a `Stalled`.

    with FakeProvider("anthropic") as server:
        server.reasoning_tokens = 10_000
        report = await engine.review(capable=server.spec())
"""

import json
import os
import threading
import time
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler
from unittest.mock import patch

from reviewers.llm.model import ModelSpec
from tests.fakes.model import FakeModel, Raw
from tests.fakes.wires.anthropic import Anthropic
from tests.fakes.wires.bedrock import Bedrock
from tests.fakes.wires.chat import MistralOnVllm, Ollama, OpenAIChat, OpenRouter
from tests.fakes.wires.gemini import Gemini
from tests.fakes.wires.responses import Azure, Responses
from tests.fakes.wires.wire import Failure, Reply, WireRequest

WIRES = {
    "anthropic": Anthropic(),
    "chat": OpenAIChat(),
    "responses": Responses(),
    "azure": Azure(),
    "gemini": Gemini(),
    "bedrock": Bedrock(),
    "openrouter": OpenRouter(),
    "ollama": Ollama(),
    "vllm": MistralOnVllm(),
}
KEY = "our-key"
# No SDK may look for an account, or an address, of this machine's.
_SDK_VARIABLES = ("AWS_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENAI_", "ANTHROPIC_", "OPENROUTER_", "OLLAMA_")
_AWS = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    "AWS_ACCESS_KEY_ID": "our-id",
    "AWS_SECRET_ACCESS_KEY": KEY,
    "AWS_REGION": "us-east-1",
}


@dataclass
class Refused:
    text: str = "I cannot help with that."


@dataclass
class BrokenOff:
    """An answer whose stream a gateway closes half way."""

    answer: object


@dataclass
class Stalled:
    """An answer whose stream goes silent half way, until `released` is set."""

    answer: object


class FakeProvider(FakeModel):
    def __init__(self, wire):
        super().__init__()
        self._server.RequestHandlerClass = _Handler
        self._stack = ExitStack()
        self.wire = WIRES[wire]
        self.url = self.url.removesuffix("/v1") + self.wire.base_path
        self.key = None if wire == "bedrock" else KEY  # boto3 sends an API key over HTTPS only
        self.environment = _AWS | {
            "LINEPIN_MODEL": self.spec().full_name,
            "LINEPIN_MODEL_URL": self.url,
            "LINEPIN_MODEL_KEY": self.key or "",
        }

    def reset(self):
        super().reset()
        self.reasoning_tokens = 0  # in each reply; or a function of the request, which has the `effort`
        self.context_tokens = None  # beyond which Ollama cuts a prompt, and the others reject it
        self.slot = nullcontext()
        self.streaming_seconds = 0  # that each reply takes once it has begun
        self.objections = []  # the reason for each 400 that the provider itself gave
        self.replies = []

    def serve_one_at_a_time(self):
        self.slot = threading.Lock()

    def serve_over_tls(self, context):
        self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")

    def spec(self, name=None, **more):
        spec = ModelSpec(self.wire.provider, name or self.wire.model, self.url, self.key, region="us-east-1")
        return replace(spec, **more)

    def __enter__(self):
        kept = {name: value for name, value in os.environ.items() if not name.startswith(_SDK_VARIABLES)}
        self._stack.enter_context(patch.dict(os.environ, kept | _AWS, clear=True))
        return super().__enter__()

    def __exit__(self, *_):
        super().__exit__()
        self._stack.close()

    def answer(self, request):
        """What the script says, unless the provider objects to the request."""
        objection = self.wire.objection(request)
        if self.context_tokens and not self.wire.cuts_prompts:
            objection = objection or self.wire.too_long(request, self.context_tokens)
        if objection:
            self.objections.append(objection)
            return Failure("invalid", objection)
        time.sleep(self.latency)
        return self.script(request)

    def reply(self, request, answer):
        """Spend the request's output cap on reasoning first, and then on the answer."""
        reply = _to_reply(answer)
        reasoning = (
            self.reasoning_tokens(request) if callable(self.reasoning_tokens) else self.reasoning_tokens
        )
        cap = request.cap or 10**9
        reply.reasoning_tokens = min(reasoning, cap)
        room = 4 * (cap - reply.reasoning_tokens)
        wanted = len(reply.text) + sum(len(call["arguments"]) for call in reply.calls)
        if wanted > room:
            reply.ending = "length"
        reply.output_tokens = reply.reasoning_tokens + min(wanted, room) // 4
        reply.input_tokens = min(request.tokens, self.context_tokens or request.tokens)

        reply.text = reply.text[:room]
        room -= len(reply.text)
        calls = []
        for number, call in enumerate(reply.calls):
            if room > 0:
                call_id = f"r{request.round:03}c{number:04}"
                calls.append(call | {"id": call_id, "arguments": call["arguments"][:room]})
            room -= len(call["arguments"])
        reply.calls = calls
        self.replies.append(reply)
        return reply


def _to_reply(answer):
    if isinstance(answer, Refused):
        return Reply([], answer.text, "refusal")
    if isinstance(answer, str):
        return Reply([], answer, "stop")
    if isinstance(answer, Raw):  # from `completion`
        (choice,) = answer.body["choices"]
        calls = [call["function"] for call in choice["message"].get("tool_calls", ())]
        ending = "length" if choice["finish_reason"] == "length" else "stop"
        return Reply(calls, choice["message"]["content"] or "", ending)
    return Reply(answer, "", "stop")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self):
        with suppress(ConnectionError):  # the client gave up waiting
            super().handle()

    def do_POST(self):
        server = self.server.model
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        body, effort = server.wire.read(self.path, sent)
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = WireRequest(self.path, headers, body, sent, effort)
        server.requests.append(request)
        with server.slot:
            answer = server.answer(request)
            if isinstance(answer, Failure):
                self._send_whole(server.wire.failure(answer))
            elif isinstance(answer, Raw) and not (
                isinstance(answer.body, dict) and answer.body.get("choices")
            ):
                self._send_whole(answer)
            else:
                self._stream(server, request, answer)

    def _send_whole(self, raw):
        content = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self._start(
            raw.status, {"Content-Type": "application/json", "Content-Length": len(content)} | raw.headers
        )
        self.wfile.write(content)

    def _stream(self, server, request, answer):
        is_interrupted = isinstance(answer, BrokenOff | Stalled)
        reply = server.reply(request, answer.answer if is_interrupted else answer)
        events = list(server.wire.events(request, reply))
        self._start(200, {"Content-Type": server.wire.content_type, "Transfer-Encoding": "chunked"})
        for index, event in enumerate(events):
            if is_interrupted and index == (len(events) + 1) // 2:
                if isinstance(answer, BrokenOff):
                    break
                server.released.wait(120)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event), event))
            time.sleep(server.streaming_seconds / len(events))
        self.wfile.write(b"0\r\n\r\n")

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass
