"""Binding a model spec to its provider's SDK. Each SDK is imported only when it is used."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model as SdkModel

from reviewers.base.errors import InputError
from reviewers.llm.model import ModelSpec, Provider


class Binding(NamedTuple):
    models: list[SdkModel]  # the same model, once for each way to cap its output
    http_client: Any = None  # for the caller to close


def bind(spec: ModelSpec) -> Binding:
    """Create the SDK's objects for a model. A missing SDK or a bad setting raises `InputError`."""
    try:
        return _BINDERS[spec.provider](spec)
    except ImportError as error:
        extra = spec.provider
        raise InputError(f"{extra} models need Linepin installed with its `{extra}` extra") from error
    except UserError as error:
        raise InputError(f"{spec.full_name}: {error}") from error


def _bind_anthropic(spec: ModelSpec) -> Binding:
    from anthropic import DefaultAioHttpClient
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = DefaultAioHttpClient()
    provider = AnthropicProvider(api_key=spec.key, base_url=spec.url, http_client=client)
    return Binding([AnthropicModel(spec.name, provider=provider)], client)


def _bind_openai(spec: ModelSpec) -> Binding:
    """Bind OpenAI itself, Azure, or a compatible server."""
    from openai import DefaultAioHttpClient
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    client = DefaultAioHttpClient()
    provider: AzureProvider | OpenAIProvider
    if spec.provider == "azure":
        provider = AzureProvider(azure_endpoint=spec.url, api_key=spec.key, http_client=client)
    else:
        # With no key of its own, the SDK would send OPENAI_API_KEY to somebody else's server.
        provider = OpenAIProvider(base_url=spec.url, api_key=spec.key or "none", http_client=client)

    compatible = spec.provider == "compatible"
    profile = provider.model_profile(spec.name) or {}
    # Some models can reason and call tools at once only through the Responses API.
    if not compatible and profile.get("openai_chat_function_tools_require_reasoning_off"):
        return Binding([OpenAIResponsesModel(spec.name, provider=provider)], client)

    def chat_model(*, max_completion_tokens: bool) -> SdkModel:
        overrides = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=max_completion_tokens,
            openai_chat_function_tools_require_reasoning_off=False,
        )
        return OpenAIChatModel(spec.name, provider=provider, profile=overrides)

    newer = chat_model(max_completion_tokens=True)
    older = chat_model(max_completion_tokens=False)  # sends `max_tokens`
    likeliest_first = [older, newer] if compatible else [newer, older]
    return Binding(likeliest_first, client)


def _bind_gemini(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=spec.key, base_url=spec.url)
    return Binding([GoogleModel(spec.name, provider=provider)])


def _bind_bedrock(spec: ModelSpec) -> Binding:
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    if spec.key:
        provider = BedrockProvider(api_key=spec.key, base_url=spec.url, region_name=spec.region)
    else:  # the SDK finds AWS credentials in its usual places
        provider = BedrockProvider(base_url=spec.url, region_name=spec.region)
    return Binding([BedrockConverseModel(spec.name, provider=provider)])


_BINDERS: dict[Provider, Callable[[ModelSpec], Binding]] = {
    "anthropic": _bind_anthropic,
    "openai": _bind_openai,
    "compatible": _bind_openai,
    "azure": _bind_openai,
    "gemini": _bind_gemini,
    "bedrock": _bind_bedrock,
}
