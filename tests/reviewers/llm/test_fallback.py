"""A second model takes over from one that is down or refuses."""

from dataclasses import replace

import pytest

from reviewers.llm.model import ModelError
from tests.fakes.model import diligent
from tests.fakes.provider import FakeProvider, Refused
from tests.fakes.wires.wire import Failure, signature
from tests.reviewers.llm.calls import BRIEF, READ, connected, in_turn, on, request, results


@pytest.fixture
def standby(request):
    with FakeProvider(getattr(request, "param", "responses")) as provider:
        provider.script = lambda _: READ
        yield provider


@on("anthropic")
@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (Failure("server"), "the model answered 500"),
        (Failure("overloaded"), "the model answered 529, as it is overloaded"),
        (Failure("quota"), "the model's quota is used up"),
        (Refused(), "the model refused to answer"),
    ],
)
async def test_it_takes_over_says_why_and_is_priced_as_itself(server, standby, answer, cause):
    server.script = lambda _: answer
    async with connected(server.spec(), standby.spec()) as model:
        usage = (await model.reply(request(seconds_left=2))).usage
    assert usage.fallbacks == (f"openai:gpt-6.1-sol took over from {model.name}, because {cause}",)
    async with connected(standby.spec()) as model:
        assert (usage.models, usage.cost) == (
            ("gpt-6.1-sol",),
            model.price(usage.input_tokens, usage.output_tokens),
        )


@on("ollama")
async def test_it_takes_over_from_a_model_that_never_answers(server, standby):
    server.script = server.hang
    async with connected(server.spec(), standby.spec()) as model:
        assert "no answer" in (await model.reply(request(patience=1))).usage.fallbacks[0]


@pytest.mark.parametrize(
    ("server", "standby"),
    [
        ("anthropic", "responses"),
        ("anthropic", "gemini"),
        ("anthropic", "vllm"),
        ("responses", "anthropic"),
        ("responses", "azure"),
        ("gemini", "bedrock"),
        ("ollama", "anthropic"),
    ],
    indirect=True,
)
async def test_it_takes_over_in_mid_conversation_and_keeps_it(server, standby):
    server.reasoning_tokens = standby.reasoning_tokens = 20
    server.script = in_turn(READ, Refused(), READ)
    turns = [BRIEF]
    async with connected(server.spec(), standby.spec()) as model:
        for _ in range(3):
            reply = await model.reply(request(*turns))
            turns += [reply, results(reply)]
    assert (len(server.requests), [sent.round for sent in standby.requests]) == (2, [2, 3])
    assert standby.requests[0].results == ["text 0", "text 1"]
    for secret in (signature(server.requests[0].tools), signature("rs_1")):
        assert secret not in str(standby.requests[0].sent)


@on("anthropic")
async def test_it_does_not_hide_a_mistake_in_the_settings(server, standby):
    server.script = lambda _: Failure("invalid")
    async with connected(server.spec(), standby.spec()) as model:
        with pytest.raises(ModelError, match="answered 400"):
            await model.reply(request())
    assert standby.requests == []


@on("anthropic")
async def test_when_both_fail_both_causes_are_given_and_both_calls_counted(server, standby):
    server.script = standby.script = lambda _: Refused("Ask billing.")
    question = request()
    async with connected(server.spec(), standby.spec()) as model:
        with pytest.raises(ModelError) as raised:
            await model.reply(question)
    assert raised.value.summary.endswith("refused to answer, and then the model refused to answer")
    assert question.progress.usage.calls == 2


@on("anthropic")
async def test_a_smaller_fallback_is_asked_for_no_more_than_its_context_holds(server):
    server.script = lambda _: Refused()
    with FakeProvider("vllm") as standby:
        standby.script = lambda _: READ
        standby.context_tokens = 8192
        async with connected(server.spec(), standby.spec(context_tokens=8192)) as model:
            await model.reply(replace(request(), input_tokens=1000))
            with pytest.raises(ModelError, match="does not fit its context"):
                await model.reply(replace(request(), input_tokens=9000))
    assert [sent.cap for sent in standby.requests] == [8192 - 1250]


@on("anthropic")
def test_the_command_line_says_that_it_took_over(environment, server, standby, checkout, linepin):
    server.script = lambda _: Refused()
    standby.script = diligent
    environment(**server.environment, LINEPIN_FALLBACK_MODEL=standby.spec().full_name)
    environment(LINEPIN_FALLBACK_MODEL_URL=standby.url, LINEPIN_FALLBACK_MODEL_KEY="second")
    checkout.commit({"a.py": "a = 1\n"})
    checkout.write({"a.py": "a = 2\n"})
    ran = linepin("review")
    assert ran.status == 0
    assert "The fallback model openai:gpt-6.1-sol took over from anthropic:claude-sonnet-5-5" in ran.out
    assert server.key not in repr(standby.requests[0].headers)
