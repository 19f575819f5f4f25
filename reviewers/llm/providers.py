"""Binding an address to its provider's SDK. Each SDK is imported only when it is used."""

from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model

from reviewers.base.errors import InputError
from reviewers.llm.endpoint import ModelSpec

Binding = tuple[list[Model], Any]  # the model, once for each way to cap its output; a client to close


def bind(address: ModelSpec) -> Binding:
    binders = {"anthropic": _anthropic, "gemini": _gemini, "bedrock": _bedrock}
    try:
        return binders.get(address.provider, _openai)(address)
    except ImportError as error:
        extra = address.provider
        raise InputError(f"{extra} models need Linepin installed with its `{extra}` extra") from error
    except UserError as error:
        raise InputError(f"{address.provider}:{address.name}: {error}") from error


def _anthropic(address: ModelSpec) -> Binding:
    from anthropic import DefaultAioHttpClient
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = DefaultAioHttpClient()
    provider = AnthropicProvider(api_key=address.key, base_url=address.url, http_client=client)
    return [AnthropicModel(address.name, provider=provider)], client


def _openai(address: ModelSpec) -> Binding:
    from openai import DefaultAioHttpClient
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.azure import AzureProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    client, compatible = DefaultAioHttpClient(), address.provider == "compatible"
    # With no key of its own, the SDK would send OPENAI_API_KEY to somebody else's server.
    provider = (
        AzureProvider(azure_endpoint=address.url, api_key=address.key, http_client=client)
        if address.provider == "azure"
        else OpenAIProvider(base_url=address.url, api_key=address.key or "none", http_client=client)
    )
    profile = provider.model_profile(address.name) or {}
    if not compatible and profile.get("openai_chat_function_tools_require_reasoning_off"):
        return [OpenAIResponsesModel(address.name, provider=provider)], client
    spellings = [
        OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=newer,
            openai_chat_function_tools_require_reasoning_off=False,
        )
        for newer in (not compatible, compatible)
    ]
    return [OpenAIChatModel(address.name, provider=provider, profile=p) for p in spellings], client


def _gemini(address: ModelSpec) -> Binding:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    provider = GoogleProvider(api_key=address.key, base_url=address.url)
    return [GoogleModel(address.name, provider=provider)], None


def _bedrock(address: ModelSpec) -> Binding:
    from pydantic_ai.models.bedrock import BedrockConverseModel
    from pydantic_ai.providers.bedrock import BedrockProvider

    # Without a key, the SDK finds AWS credentials in its usual places.
    provider = (
        BedrockProvider(api_key=address.key, base_url=address.url, region_name=address.region)
        if address.key
        else BedrockProvider(base_url=address.url, region_name=address.region)
    )
    return [BedrockConverseModel(address.name, provider=provider)], None
