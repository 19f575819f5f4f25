"""Binding a model spec to its provider's SDK. Each SDK is imported only when it is used."""

import os
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model as SdkModel
from pydantic_ai.profiles.anthropic import ANTHROPIC_THINKING_BUDGET_MAP
from pydantic_ai.profiles.openai import OpenAIModelProfile

from reviewers.base.errors import InputError
from reviewers.llm.http_client import create_client
from reviewers.llm.model import Effort, ModelSpec, Provider, less_effort

# A call's own deadline and patience bound the wait for a reply, which may be long in a server's queue.
_TIMEOUT = httpx2.Timeout(None, connect=10)
# With no key of its own, an SDK would send one from the environment to somebody else's server.
_NO_KEY = "none"
# Hosted models that do not reason reject a cap that leaves room for it, and the library lists no limits.
_OUTPUT_TOKENS_WITHOUT_REASONING = 8192

# Otherwise a stream that a gateway closes half way passes for a whole reply.
_MUST_FINISH = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True)
_TAKES_EFFORT = OpenAIModelProfile(supports_thinking=True)
_TAKES_NO_EFFORT = OpenAIModelProfile(supports_thinking=False, thinking_always_enabled=False)


@dataclass(frozen=True)
class Binding:
    """A model as the library's object, with what else is known of it."""

    model: SdkModel
    http_client: httpx2.AsyncClient | None = None  # for the caller to close
    max_output_tokens: int | None = None
    # Where the operator names the model, it may reject an effort: this is the same model, asked for none.
    without_effort: SdkModel | None = None
    likely_reasons: bool = False
    has_thinking_budget: bool = False  # which must be less than the output cap

    def fit_effort(self, effort: Effort, max_tokens: int) -> Effort:
        """Lower an effort until the model accepts it beside this output cap."""
        while self.has_thinking_budget and effort != "none":
            if ANTHROPIC_THINKING_BUDGET_MAP[effort] < max_tokens:
                break
            effort = less_effort(effort)
        return effort


def bind(spec: ModelSpec) -> Binding:
    """Create the SDK's objects for a model. A missing SDK or a bad setting raises `InputError`."""
    if spec.provider != "bedrock":  # boto3 has a variable of its own
        _check_certificate_file()
    try:
        return _BINDERS[spec.provider](spec)
    except ImportError as error:
        extra = spec.provider
        raise InputError(f"{extra} models need Linepin installed with its `{extra}` extra") from error
    except UserError as error:
        raise InputError(f"{spec.full_name}: {error}") from error


def _check_certificate_file() -> None:
    """The HTTP clients read this file too, but their error does not say which file they mean."""
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(file)
        except OSError as error:
            raise InputError(f"SSL_CERT_FILE is {file!r}, which is not a readable PEM file") from error


def _bind_anthropic(spec: ModelSpec) -> Binding:
    from anthropic import DefaultAioHttpClient
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = create_client(DefaultAioHttpClient, spec, _TIMEOUT)
    provider = AnthropicProvider(api_key=spec.key, base_url=spec.url, http_client=client)
    return _with_listed_limits(AnthropicModel(spec.name, provider=provider), client)


def _bind_bedrock(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    if spec.key:
        provider = BedrockProvider(api_key=spec.key, base_url=spec.url, region_name=spec.region)
    else:  # the SDK finds AWS credentials in its usual places
        provider = BedrockProvider(base_url=spec.url, region_name=spec.region)
    # The library cannot switch boto3's retries off, which know no deadline and would multiply ours.
    events = provider.client.meta.events
    events.unregister("needs-retry.bedrock-runtime", unique_id="retry-config-bedrock-runtime")
    return _with_listed_limits(BedrockConverseModel(spec.name, provider=provider))


def _with_listed_limits(model: SdkModel, client: httpx2.AsyncClient | None = None) -> Binding:
    profile: dict[str, Any] = dict(model.profile)
    limit = profile.get("anthropic_max_output_tokens")
    if not limit and not profile.get("supports_thinking"):
        limit = _OUTPUT_TOKENS_WITHOUT_REASONING
    has_budget = profile.get("anthropic_supports_adaptive_thinking") is False
    return Binding(model, client, limit, has_thinking_budget=has_budget)


def _bind_gemini(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    client = httpx2.AsyncClient(timeout=_TIMEOUT)
    provider = GoogleProvider(api_key=spec.key, base_url=spec.url, http_client=client)
    return Binding(GoogleModel(spec.name, provider=provider), client)


def _bind_openai(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    client = _openai_http_client(spec)
    provider = OpenAIProvider(base_url=spec.url, api_key=spec.key, http_client=client)
    settings = OpenAIChatModelSettings(openai_store=False)  # or OpenAI keeps the reviewed code
    profile = provider.model_profile(spec.name) or {}
    # Only Responses carries reasoning from round to round. For the rest, more gateways have the older API.
    if profile.get("supports_thinking") or "codex" in spec.name:
        return Binding(OpenAIResponsesModel(spec.name, provider=provider, settings=settings), client)
    model = OpenAIChatModel(spec.name, provider=provider, profile=_MUST_FINISH, settings=settings)
    return Binding(model, client, _OUTPUT_TOKENS_WITHOUT_REASONING if spec.name.startswith("gpt-4") else None)


def _bind_azure(spec: ModelSpec) -> Binding:
    """A deployment's name says nothing of its model, and most of Azure's models reason."""
    from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
    from pydantic_ai.providers.azure import AzureProvider

    client = _openai_http_client(spec)
    provider = AzureProvider(azure_endpoint=spec.url, api_key=spec.key, http_client=client)
    settings = OpenAIResponsesModelSettings(openai_store=False)

    def model(*, reasons: bool) -> SdkModel:
        profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=reasons)
        profile |= _TAKES_EFFORT if reasons else _TAKES_NO_EFFORT
        return OpenAIResponsesModel(spec.name, provider=provider, profile=profile, settings=settings)

    return Binding(model(reasons=True), client, without_effort=model(reasons=False), likely_reasons=True)


def _bind_openrouter(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.openrouter import OpenRouterModel
    from pydantic_ai.providers.openrouter import OpenRouterProvider

    client = _openai_http_client(spec)
    provider = OpenRouterProvider(api_key=spec.key, base_url=spec.url, http_client=client)
    provider.model_profile(spec.name)  # rejects a name without its maker's now, and not at the first call
    return Binding(OpenRouterModel(spec.name, provider=provider, profile=_MUST_FINISH), client)


def _bind_ollama(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.ollama import OllamaModel
    from pydantic_ai.providers.ollama import OllamaProvider

    client = _openai_http_client(spec)
    provider = OllamaProvider(base_url=spec.url, api_key=spec.key or _NO_KEY, http_client=client)
    model = OllamaModel(spec.name, provider=provider, profile=_MUST_FINISH | _TAKES_EFFORT)
    without_effort = OllamaModel(spec.name, provider=provider, profile=_MUST_FINISH | _TAKES_NO_EFFORT)
    return Binding(model, client, without_effort=without_effort)


def _bind_compatible(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

    assert spec.url, "the settings require one"
    client = _openai_http_client(spec)
    key = spec.key or _NO_KEY
    provider = OpenAICompatibleProvider("compatible", base_url=spec.url, api_key=key, http_client=client)
    listed = provider.model_profile(spec.name) or {}
    profile = _MUST_FINISH | OpenAIModelProfile(
        # OpenAI's reasoning models reject `max_tokens`, the only spelling that all other servers know.
        openai_chat_supports_max_completion_tokens=bool(listed.get("openai_supports_reasoning")),
        openai_chat_function_tools_require_reasoning_off=False,  # a gateway may translate to Responses
    )
    return Binding(
        OpenAIChatModel(spec.name, provider=provider, profile=profile | _TAKES_EFFORT),
        client,
        without_effort=OpenAIChatModel(spec.name, provider=provider, profile=profile | _TAKES_NO_EFFORT),
        likely_reasons=listed.get("supports_thinking", False),
    )


def _openai_http_client(spec: ModelSpec) -> httpx2.AsyncClient:
    from openai import DefaultAioHttpClient

    return create_client(DefaultAioHttpClient, spec, _TIMEOUT)


_BINDERS: dict[Provider, Callable[[ModelSpec], Binding]] = {
    "anthropic": _bind_anthropic,
    "openai": _bind_openai,
    "gemini": _bind_gemini,
    "azure": _bind_azure,
    "bedrock": _bind_bedrock,
    "openrouter": _bind_openrouter,
    "ollama": _bind_ollama,
    "compatible": _bind_compatible,
}
