"""Reading a model's URL as people paste it: a host, a base, or the whole address of one of its routes."""

import re
from urllib.parse import urlsplit

from reviewers.llm.model import Provider

_OPENAI_ROUTE = re.compile(r"/(chat/completions|responses)$|(?<=/v1)/(models|completions)$")
_OLLAMA_ROUTE = re.compile(r"(/v1|/api(/chat|/generate|/tags)?)$")
_GEMINI_ROUTE = re.compile(r"/v1(beta)?(/models(/.*)?|/openai)?$")


def base_url(provider: Provider, pasted: str) -> str:
    """Reduce a URL to the base that the provider's SDK expects. It adds to the end, so a query must go."""
    parts = urlsplit(pasted)
    path = _OPENAI_ROUTE.sub("", parts.path.rstrip("/"))
    return f"{parts.scheme}://{parts.netloc}{_base_path(provider, path)}"


def _base_path(provider: Provider, path: str) -> str:
    match provider:
        case "ollama":
            return _OLLAMA_ROUTE.sub("", path) + "/v1"
        case "anthropic":
            return path.removesuffix("/messages").removesuffix("/v1")
        case "gemini":
            return _GEMINI_ROUTE.sub("", path)
        case "openrouter" if path in ("", "/api"):
            return "/api/v1"
        case "azure" if not path.endswith("/v1"):
            resource = path.partition("/openai/")[0].removesuffix("/openai")
            return f"{resource}/openai/v1"
    return path
