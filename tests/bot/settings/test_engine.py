import pytest

from bot.settings.engine import Settings, load_settings
from reviewers.base.errors import InputError

URL = "http://127.0.0.1:9"


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"MODEL": "acme:one"}, "LINEPIN_MODEL is 'acme:one'"),
        ({"MODEL": "anthropic:one"}, "LINEPIN_MODEL_KEY or ANTHROPIC_API_KEY"),
        ({"MODEL": "compatible:one"}, "needs LINEPIN_MODEL_URL"),
        ({"MODEL": "compatible:one", "MODEL_URL": URL, "FAST_MODEL": "openai:"}, "LINEPIN_FAST_MODEL is"),
        ({"FAST_MODEL": "openai:one"}, "LINEPIN_FAST_MODEL needs LINEPIN_MODEL"),
        ({"MODEL_URL": "localhost:11434"}, "LINEPIN_MODEL_URL: "),
        ({"FALLBACK_MODEL": "openai:one"}, "LINEPIN_FALLBACK_MODEL needs LINEPIN_MODEL"),
        ({"MODEL": "compatible:a", "MODEL_URL": URL, "FALLBACK_MODEL": "azure:b"}, "FALLBACK_MODEL_URL"),
        ({"MODEL_HEADERS": "X-Team: reviews"}, "LINEPIN_MODEL_HEADERS: "),
        ({"MODEL": "ollama:a", "MODEL_URL": URL, "MODEL_KEY": "sk-ab…"}, "the key for LINEPIN_MODEL"),
        (
            {"MODEL": "ollama:a", "MODEL_URL": URL, "MODEL_HEADERS": '{"X:": "a"}'},
            "a header for LINEPIN_MODEL",
        ),
        ({"EFFORT": "great"}, "LINEPIN_EFFORT: "),
        ({"MAX_ROUNDS": "0"}, "LINEPIN_MAX_ROUNDS: "),
        ({"MAX_DURATION_SECS": "inf"}, "LINEPIN_MAX_DURATION_SECS: "),
        ({"REPEAT_WARN": "4"}, "must be less than LINEPIN_REPEAT_STOP"),
    ],
)
def test_a_bad_setting_stops_the_command_before_any_work(linepin, environment, variables, cause):
    environment(**{f"LINEPIN_{name}": value for name, value in variables.items()})
    ran = linepin("review")
    assert (ran.status, ran.out) == (2, "")
    assert cause in ran.err


@pytest.mark.parametrize("provider", ["compatible", "azure"])
def test_the_url_and_key_go_to_one_provider_only(environment, provider):
    environment(LINEPIN_MODEL="anthropic:big", ANTHROPIC_API_KEY="theirs\n")
    environment(
        LINEPIN_FAST_MODEL=f"{provider}:a:7b", LINEPIN_MODEL_URL=f"{URL}/v1", LINEPIN_MODEL_KEY="ours"
    )
    capable, fast = load_settings(Settings).model_specs()
    assert (capable.url, capable.key) == (None, "theirs")
    assert (fast.name, fast.url, fast.key) == ("a:7b", f"{URL}/v1", "ours")


@pytest.mark.parametrize(
    ("provider", "pasted", "used"),
    [
        ("compatible", "/v1/chat/completions", "/v1"),
        ("compatible", "/v1/chat/completions?api-version=1", "/v1"),
        ("compatible", "/v1/models", "/v1"),
        ("compatible", "/models", "/models"),
        ("ollama", "/api/generate", "/v1"),
        ("openrouter", "", "/api/v1"),
        ("gemini", "/v1beta", ""),
        ("gemini", "/google/v1beta/models/a:generateContent?key=k", "/google"),
        ("anthropic", "/v1/", ""),
        ("azure", "/", "/openai/v1"),
        ("azure", "/openai/deployments/a/chat/completions?api-version=1", "/openai/v1"),
    ],
)
def test_a_url_is_read_as_its_provider_shows_it(environment, provider, pasted, used):
    environment(LINEPIN_MODEL=f"{provider}:a", LINEPIN_MODEL_URL=URL + pasted, LINEPIN_MODEL_KEY="key")
    assert load_settings(Settings).model_specs().capable.url == URL + used


def test_limits_and_the_region_reach_the_engine(environment):
    environment(LINEPIN_MAX_ROUNDS=3, LINEPIN_MAX_DURATION_SECS=1.5, LINEPIN_GATE_BYTES="1MiB")
    environment(LINEPIN_MODEL="bedrock:a", AWS_REGION="eu-west-1")
    settings = load_settings(Settings)
    assert settings.config.limits.rounds == 3
    assert settings.config.limits.seconds == 1.5
    assert settings.config.gate.bytes == 2**20
    assert settings.model_specs().capable.region == "eu-west-1"


@pytest.mark.parametrize("pasted", ["", "/v1/", "/api/chat"])
def test_ollama_takes_the_url_in_any_form_and_no_other_providers_key(environment, pasted):
    environment(LINEPIN_MODEL="anthropic:big", ANTHROPIC_API_KEY="theirs")
    environment(LINEPIN_FAST_MODEL="ollama:small:7b", LINEPIN_MODEL_URL=URL + pasted)
    capable, fast = load_settings(Settings).model_specs()
    assert (capable.url, fast.url, fast.key) == (None, f"{URL}/v1", None)


def test_effort_and_headers_reach_the_model(environment):
    environment(LINEPIN_MODEL="openrouter:a/b", OPENROUTER_API_KEY="key", LINEPIN_EFFORT=" High")
    environment(LINEPIN_MODEL_HEADERS='{"X-Team": "reviews"}')
    spec = load_settings(Settings).model_specs().capable
    assert (spec.key, spec.effort, spec.headers) == ("key", "high", (("X-Team", "reviews"),))


FIRST = {"LINEPIN_MODEL": "openai:a", "LINEPIN_MODEL_URL": URL, "LINEPIN_MODEL_HEADERS": '{"X": "ours"}'}
OTHER_URL = "http://127.0.0.1:10"


@pytest.mark.parametrize("key_variable", ["LINEPIN_MODEL_KEY", "OPENAI_API_KEY"])
@pytest.mark.parametrize(
    ("fallback", "url", "key"),
    [
        ({"": "openai:b"}, URL, "first"),
        ({"": "openai:b", "_URL": f"{URL}/"}, URL, "first"),
        ({"": "openai:b", "_URL": OTHER_URL, "_KEY": "second"}, OTHER_URL, "second"),
        ({"": "compatible:b", "_URL": OTHER_URL}, OTHER_URL, None),
        ({"": "anthropic:b"}, None, "anthropic's"),
    ],
)
def test_the_fallback_shares_the_key_only_at_the_same_address(environment, key_variable, fallback, url, key):
    environment(**FIRST, **{key_variable: "first"}, ANTHROPIC_API_KEY="anthropic's")
    environment(**{f"LINEPIN_FALLBACK_MODEL{suffix}": value for suffix, value in fallback.items()})
    spec = load_settings(Settings).model_specs().fallback
    assert (spec.name, spec.url, spec.key, bool(spec.headers)) == ("b", url, key, url == URL)


def test_a_fallback_at_another_address_does_not_get_the_providers_usual_key(environment):
    environment(**FIRST, OPENAI_API_KEY="first")
    environment(LINEPIN_FALLBACK_MODEL="openai:b", LINEPIN_FALLBACK_MODEL_URL=OTHER_URL)
    with pytest.raises(InputError, match=r"which needs LINEPIN_FALLBACK_MODEL_KEY$"):
        load_settings(Settings).model_specs()


def test_a_model_named_on_the_command_line_has_no_fallback(environment):
    environment(**FIRST, OPENAI_API_KEY="first", LINEPIN_FALLBACK_MODEL="openai:b")
    assert load_settings(Settings).model_specs("openai:c").fallback is None
