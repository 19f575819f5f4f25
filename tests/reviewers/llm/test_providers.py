"""Each provider's own request and reply format, against the loopback server."""

import os

import pytest

from reviewers.llm.model import ModelSpec
from tests.fakes.model import Raw, call, diligent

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


@pytest.mark.parametrize(
    ("provider", "path", "cap"),
    [
        ("openai", "/v1", "max_completion_tokens"),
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


async def test_a_compatible_server_is_never_sent_openais_key(small, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-openai")
    small.model.script = diligent
    await small.review()
    assert "meant-for-openai" not in repr(small.model.requests[0].headers)
