"""Each provider's own request and reply format, against the loopback server."""

import json
import os
from dataclasses import replace

import pytest

from reviewers.llm.model import ModelSpec
from tests.fakes.model import Raw, call, completion, diligent, finish

pytestmark = pytest.mark.filterwarnings("ignore:Model .* is deprecated", "ignore:The `max_retries`")

KEY = "our-key"
THOUGHT = "private reasoning"
SIGNATURE = "c2lnbmVk"
READ = ("read_file", {"path": "a.py"})
FINISH = ("finish", {"summary": "Halves."})


@pytest.fixture(autouse=True)
def no_other_credentials(monkeypatch):
    """No SDK may look for an account, or an address, of this machine's."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GEMINI_", "AZURE_", "OPENAI_", "ANTHROPIC_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)


def model_spec(engine, provider, name, path=""):
    return ModelSpec(provider, name, engine.model.url.removesuffix("/v1") + path, KEY, region="us-east-1")


async def converse(engine, spec, answer):
    """Run a review whose model is busy, reads a file, then finishes. Return its last request and report."""
    busy = Raw({"error": {"code": 503, "message": "busy"}}, 503, {"Retry-After": 0})
    answers = iter([lambda r: busy, lambda r: answer(r, *READ), lambda r: answer(r, *FINISH)])
    engine.model.script = lambda request: next(answers)(request)
    report = await engine.review(capable=spec)

    assert (report.status, report.summary, report.usage.calls) == ("complete", "Halves.", 2), report.files
    assert THOUGHT not in repr(report) + repr(engine.events)
    request = engine.model.requests[-1]
    assert "the file has 2 lines" in request.text and "You review part of a code change" in request.text
    return request, report


async def test_anthropic_is_cached_and_gets_its_signed_thinking_back(small):
    thinking = {"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}
    usage = {"input_tokens": 100, "output_tokens": 10}
    usage |= {"cache_read_input_tokens": 1000, "cache_creation_input_tokens": 400}

    def answer(request, name, arguments):
        content = [thinking, {"type": "tool_use", "id": "t1", "name": name, "input": arguments}]
        message = {"id": "m", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5-20250929"}
        return Raw(message | {"content": content, "stop_reason": "tool_use", "usage": usage})

    request, report = await converse(small, model_spec(small, "anthropic", "claude-sonnet-4-5"), answer)
    assert request.path.partition("?")[0] == "/v1/messages"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.messages[1]["content"][0] == thinking
    assert request.messages[2]["content"][0]["tool_use_id"] == "t1"
    assert "cache_control" in json.dumps([request.body["system"], request.body["tools"]])
    assert "cache_control" in request.body or "cache_control" in json.dumps(request.messages[-1])
    assert (report.usage.input_tokens, report.usage.cached_tokens) == (3000, 2000)
    assert report.usage.cost == pytest.approx(2 * (100 * 3 + 1000 * 0.3 + 400 * 3.75 + 10 * 15) / 1e6)
    assert report.usage.models == ("claude-sonnet-4-5-20250929",)


@pytest.mark.parametrize(
    ("provider", "path", "cap"),
    [
        ("openai", "/v1", "max_completion_tokens"),
        ("azure", "/openai/v1", "max_completion_tokens"),
        ("compatible", "/api/v1", "max_tokens"),
    ],
)
async def test_chat_completions(small, provider, path, cap):
    def answer(request, name, arguments):
        return [call(name, **arguments)]

    request, report = await converse(small, model_spec(small, provider, "gpt-4.1", path), answer)
    assert request.path == f"{path}/chat/completions"
    assert request.headers["authorization"] == f"Bearer {KEY}"
    assert request.body[cap] == 8192 and "temperature" not in request.body
    assert request.body.get("tool_choice", "auto") == "auto"
    assert report.usage.cost > 0


async def test_openai_reasoning_models_use_responses_and_get_their_reasoning_back(small):
    reasoning = {"type": "reasoning", "id": "rs_1", "encrypted_content": SIGNATURE}
    reasoning["summary"] = [{"type": "summary_text", "text": THOUGHT}]

    def answer(request, name, arguments):
        use = {"type": "function_call", "id": "fc_1", "call_id": "c1", **call(name, **arguments)}
        response = {"id": "resp_1", "object": "response", "created_at": 1, "model": request.model}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        return Raw(response | {"status": "completed", "output": [reasoning, use], "usage": usage})

    request, _ = await converse(small, model_spec(small, "openai", "gpt-5.6", "/v1"), answer)
    assert (request.path, request.body["max_output_tokens"]) == ("/v1/responses", 8192)
    assert reasoning in request.body["input"]
    assert request.body["input"][-1]["call_id"] == "c1"


async def test_gemini_gets_its_thought_signature_back(small):
    def answer(request, name, arguments):
        parts = [{"functionCall": {"name": name, "args": arguments}, "thoughtSignature": SIGNATURE}]
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        usage = {"promptTokenCount": 100, "candidatesTokenCount": 10}
        return Raw({"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-2.5-pro"})

    request, report = await converse(small, model_spec(small, "gemini", "gemini-2.5-pro"), answer)
    assert request.path == "/v1beta/models/gemini-2.5-pro:generateContent"
    assert request.headers["x-goog-api-key"] == KEY
    assert request.body["contents"][1]["parts"][0]["thoughtSignature"] == SIGNATURE
    assert report.usage.tokens == 220 and report.usage.cost > 0


async def test_bedrock_is_cached_and_gets_its_signed_thinking_back(small, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "our-id")  # the SDK sends an API key over HTTPS only
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", KEY)
    thinking = {"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}}

    def answer(request, name, arguments):
        content = [thinking, {"toolUse": {"toolUseId": "t1", "name": name, "input": arguments}}]
        usage = {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110}
        output = {"message": {"role": "assistant", "content": content}}
        return Raw({"output": output, "stopReason": "tool_use", "usage": usage})

    name = "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    request, report = await converse(small, replace(model_spec(small, "bedrock", name), key=None), answer)
    assert request.path == f"/model/{name.replace(':', '%3A')}/converse"
    assert request.headers["authorization"].startswith("AWS4-HMAC-SHA256 Credential=our-id/")
    assert request.messages[1]["content"][0] == thinking and "cachePoint" in request.text
    assert report.usage.tokens == 220 and report.usage.cost > 0


@pytest.mark.parametrize("rejected", [["max_tokens"], ["max_tokens", "max_completion_tokens"]])
async def test_a_server_that_rejects_options_works_and_its_real_model_is_named(small, rejected):
    def script(request):
        if unknown := [name for name in (*rejected, "temperature") if name in request.body]:
            return Raw({"error": {"message": f"Unsupported parameter: '{unknown[0]}'"}}, 400)
        return Raw(completion(request, [finish()]).body | {"model": "the-real-one"})

    small.model.script = script
    report = await small.review()
    assert (report.status, report.usage.models, report.usage.cost) == ("complete", ("the-real-one",), None)


async def test_a_compatible_server_is_never_sent_openais_key(small, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    small.model.script = diligent
    await small.review()
    assert "meant-for-openai" not in repr(small.model.requests[0].headers)
