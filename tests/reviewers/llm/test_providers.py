"""What each provider is sent, and what is read from its answer."""

import json

import pytest

from reviewers.llm.model import ModelError, Prompt
from tests.fakes.model import Raw, completion, diligent
from tests.fakes.provider import KEY
from tests.fakes.wires.wire import THOUGHT, Failure, signature
from tests.reviewers.llm.calls import BRIEF, READ, ask, connected, failure, in_turn, on, request, results


async def test_a_review_is_complete_and_publishes_no_reasoning(small, server):
    small.checkout.write({"a.py": "def half(n):\n    return n / 0  # BUG high: divides by zero\n"})
    server.reasoning_tokens = 50
    server.script = diligent
    report = await small.review(capable=server.spec())
    assert report.status == "complete"
    assert [found.verified for found in report.findings if found.title == "divides by zero"] == [True]
    assert THOUGHT.strip() not in repr(report) + repr(small.events)


async def test_a_second_round_carries_signed_reasoning_results_and_a_note(server):
    server.reasoning_tokens = 500
    server.script = lambda _: READ
    async with connected(server.spec()) as model:
        first = await model.reply(request())
        second = await model.reply(request(BRIEF, first, results(first, "Conclude now.")))

    assert [json.loads(call.arguments) for call in second.calls] == [{"path": "a.py"}, {"path": "b.py"}]
    assert server.objections == []
    sent = server.requests[-1]
    assert (sent.round, sent.cap, sent.results) == (2, 20_000, ["text 0", "text 1\n\nConclude now."])
    assert "temperature" not in str(sent.sent)
    assert second.usage.input_tokens == server.replies[-1].input_tokens
    assert second.usage.output_tokens == server.replies[-1].output_tokens
    assert second.usage.reasoning_tokens == pytest.approx(500, abs=1)


@pytest.mark.parametrize("cap", [2000, 2002], ids=["while reasoning", "within a call"])
async def test_a_conversation_goes_on_after_a_reply_that_was_cut_off(server, cap):
    server.script = lambda _: READ
    server.reasoning_tokens = 2000
    async with connected(server.spec()) as model:
        first = await model.reply(request())
        turns = (BRIEF, first, results(first))
        cut = await model.reply(request(*turns, cap=cap))
        last = await model.reply(request(*turns, cut, results(cut, "Go on.")))
    assert (cut.cut_off, cut.usage.output_tokens) == (True, cap)
    assert (last.cut_off, len(last.calls), server.objections) == (False, 2, [])


@on("anthropic", "bedrock")
async def test_claude_is_cached_and_gets_its_thinking_back(server):
    server.reasoning_tokens = 10
    server.script = lambda _: READ
    async with connected(server.spec()) as model:
        first = await model.reply(request())
        await model.reply(request(BRIEF, first, results(first)))
    sent = json.dumps(server.requests[-1].sent)
    assert signature(server.requests[-1].tools) in sent
    assert "cache_control" in sent or "cachePoint" in sent


@on("anthropic")
async def test_cached_input_is_priced_lower(server):
    server.script = lambda _: READ
    async with connected(server.spec()) as model:
        first = await model.reply(request())
        usage = (await model.reply(request(BRIEF, first, results(first)))).usage
        assert usage.cached_tokens == usage.input_tokens // 2
        assert 0 < usage.cost < model.price(usage.input_tokens, usage.output_tokens)


@on("responses", "azure")
async def test_responses_are_not_stored_so_reasoning_travels_with_the_request(server):
    server.reasoning_tokens = 10
    server.script = lambda _: READ
    async with connected(server.spec()) as model:
        first = await model.reply(request())
        await model.reply(request(BRIEF, first, results(first)))
    assert [sent.sent["store"] for sent in server.requests] == [False, False]
    assert signature("rs_1") in json.dumps(server.requests[-1].sent["input"])


@on("responses")
@pytest.mark.filterwarnings("ignore:Model .* is deprecated")
@pytest.mark.parametrize("name", ["gpt-5.3-codex", "codex-next", "gpt-5.2"])
async def test_codex_and_reasoning_models_use_responses(server, name):
    server.script = lambda _: READ
    await ask(server.spec(name))
    assert server.requests[0].path == "/v1/responses"


@on("chat")
async def test_an_older_openai_model_is_asked_for_no_effort_and_no_more_than_it_can_write(server):
    server.script = lambda _: READ
    await ask(server.spec("gpt-4o", effort="high"))
    (sent,) = server.requests
    assert (sent.effort, sent.cap, sent.sent["store"]) == (None, 8192, False)


@on("anthropic", "responses", "azure", "gemini", "bedrock", "openrouter")
async def test_a_hosted_model_reasons_with_medium_effort_unless_told(server):
    server.script = lambda _: READ
    await ask(server.spec())
    await ask(server.spec(effort="high"))
    await ask(server.spec(effort="high"), request(effort="low"))
    await ask(server.spec(effort="none"))
    *efforts, least = [sent.effort for sent in server.requests]
    assert efforts == ["medium", "high", "low"]
    assert least in ("none", "minimal", "low")


@on("ollama", "vllm")
async def test_an_unknown_model_is_sent_an_effort_only_when_one_was_chosen(server):
    server.script = lambda _: READ
    await ask(server.spec(), request(effort="medium"))
    await ask(server.spec(effort="medium"))
    await ask(server.spec(), request(effort="low"))
    await ask(server.spec(effort="none"))
    assert [sent.effort for sent in server.requests] == [None, "medium", "low", "none"]


@on("ollama", "azure")
async def test_a_model_that_rejects_an_effort_is_not_sent_one_again(server):
    server.script = lambda _: READ
    async with connected(server.spec("plain", effort="high")) as model:
        await model.reply(request())
        await model.reply(request())
    assert [sent.effort for sent in server.requests] == ["high", None, None]


@on("ollama")
async def test_another_rejection_changes_no_later_request(server):
    rejection = Failure("invalid", "max_tokens is too large")
    server.script = in_turn(rejection, rejection, READ)
    async with connected(server.spec(effort="high")) as model:
        with pytest.raises(ModelError, match="LINEPIN_MAX_OUTPUT_TOKENS"):
            await model.reply(request())
        await model.reply(request())
    assert (server.requests[-1].effort, server.requests[-1].cap) == ("high", 20_000)


@on("anthropic", "bedrock")
@pytest.mark.parametrize("cap", [1000, 5000, 100_000])
async def test_a_thinking_budget_and_the_cap_fit_the_model(server, cap):
    server.script = lambda _: READ
    await ask(server.spec(server.wire.model.replace("sonnet-5-5", "haiku-4-5")), request(cap=cap))
    assert (server.objections, server.requests[0].cap) == ([], min(cap, 64_000))


async def test_the_key_extra_headers_and_output_limit_are_sent(server):
    server.script = lambda _: READ
    await ask(server.spec(headers=(("X-Team", "reviews"),), max_output_tokens=3000))
    (sent,) = server.requests
    assert (sent.headers["x-team"], sent.cap) == ("reviews", 3000)
    assert (KEY if server.key else "Credential=our-id/") in repr(sent.headers)


@on("ollama", "vllm")
async def test_a_server_with_no_key_is_sent_none_from_the_environment(server, monkeypatch):
    server.script = lambda _: READ
    with monkeypatch.context() as environment:
        environment.setenv("OPENAI_API_KEY", "meant-for-another")
        environment.setenv("OLLAMA_API_KEY", "meant-for-another")
        await ask(server.spec(key=None))
    assert "meant-for-another" not in repr(server.requests[0].headers)


@on("vllm")
async def test_a_server_that_does_not_stream_works_and_its_real_model_is_named(server):
    def script(sent):
        body = completion(sent, READ).body | {"model": "the-real-one", "usage": None}
        return Raw(json.dumps(body).encode())

    server.script = script
    reply = await ask(server.spec())
    assert (len(reply.calls), reply.usage.models, reply.usage.input_tokens) == (2, ("the-real-one",), 100)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("text", "is_a_call"),
    [
        ("<function=read_file>\n<parameter=path>a.py</parameter>\n</function>", True),
        ('<tool_call>{"name": "finish", "arguments": {}}</tool_call>', True),
        ('[TOOL_CALLS]read_file{"path": "a.py"}', True),
        ('[read_file(path="a.py")]', True),
        ("I will finish: the code is fine.", False),
        ('{"name": "finished"}', False),
    ],
)
@on("ollama")
async def test_a_call_that_arrives_as_text_is_told_from_prose(server, text, is_a_call):
    server.script = lambda _: text
    assert bool((await ask(server.spec())).calls_as_text) is is_a_call


@on("ollama", "vllm")
@pytest.mark.parametrize("name", ["gpt-oss-120b", "deepseek-chat", "mistral-small-latest", "gemma-3-27b-it"])
async def test_a_local_model_has_no_hosted_price(server, name):
    server.script = lambda _: READ
    async with connected(server.spec(name)) as model:
        assert (model.price(1000, 1000), (await model.reply(request())).usage.cost) == (None, None)


@on("vllm")
async def test_a_closed_model_behind_a_gateway_has_its_makers_price(server):
    server.script = lambda _: READ
    assert (await ask(server.spec("claude-sonnet-5-5"))).usage.cost > 0


@on("openrouter")
async def test_openrouter_states_its_own_price(server):
    server.script = lambda _: READ
    assert (await ask(server.spec())).usage.cost == server.wire.cost


CODE = "".join(f"total_{n} = compute(values[{n}], scale) + offset\n" for n in range(500))


@on("ollama")
@pytest.mark.parametrize("context_tokens", [2050, 4096])
@pytest.mark.parametrize("text", [CODE, "extraordinarily " * 1500], ids=["code", "long words"])
async def test_a_prompt_that_the_server_cut_is_an_error_that_says_what_to_set(server, text, context_tokens):
    server.script = lambda _: READ
    server.context_tokens = context_tokens if text == CODE else 4096
    question = request(Prompt(text))
    error = await failure(server.spec(), question)
    assert f"to {server.context_tokens:,} " in error.summary
    assert "OLLAMA_CONTEXT_LENGTH" in error.summary and "LINEPIN_CONTEXT_TOKENS" in error.summary
    assert (question.progress.usage.calls, len(server.requests)) == (1, 1)


@pytest.mark.parametrize(
    ("text", "usage"),
    [
        (CODE, {"prompt_tokens": 0}),
        (CODE, {"prompt_tokens": 12}),
        (CODE, {"prompt_tokens": len(CODE) // 4 * 85 // 100}),
        (CODE, {"prompt_tokens": 1500, "prompt_tokens_details": {"cached_tokens": 4500}}),
        ((" " * 40 + "pass\n") * 600, {"prompt_tokens": 1900}),
    ],
    ids=["no count", "a dummy count", "a thrifty tokenizer", "cached tokens apart", "indentation"],
)
async def test_a_low_count_with_another_cause_is_not_a_cut_prompt(engine, text, usage):
    engine.model.script = lambda sent: Raw(
        completion(sent, READ).body | {"usage": usage | {"completion_tokens": 9, "total_tokens": 9}}
    )
    assert len((await ask(engine.model_spec(), request(Prompt(text)))).calls) == 2


@on("anthropic")
async def test_a_retired_model_is_logged_in_our_words(server, caplog):
    server.script = lambda _: READ
    await ask(server.spec("claude-sonnet-4-5"))
    assert "anthropic:claude-sonnet-4-5 was retired on 2026-11-30. Change to anthropic:" in caplog.text
