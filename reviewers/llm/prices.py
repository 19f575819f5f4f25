"""A model's listed price and context size, from genai-prices."""

import re
from typing import TYPE_CHECKING

from reviewers.llm.model import ModelSpec, Provider, Usage

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

# The provider ids of genai-prices, where they differ from ours.
_PRICE_LISTS: dict[Provider, str] = {"gemini": "google", "bedrock": "aws"}
# Nobody can run these themselves, so a server that offers one is a gateway, and its maker's price holds.
_CLOSED_MODEL = re.compile(r"gpt-\d|o\d|claude-|gemini-", re.IGNORECASE)


def cost_of(spec: ModelSpec, usage: Usage, cache_writes: int = 0) -> float | None:
    """The price in US dollars. `cache_writes` is newly cached input, which some providers price higher."""
    listing = _look_up(spec, usage, cache_writes)
    return float(listing.total_price) if listing else None


def listed_context_tokens(spec: ModelSpec) -> int | None:
    listing = _look_up(spec, Usage(), cache_writes=0)
    return listing.model.context_window if listing else None


def _look_up(spec: ModelSpec, usage: Usage, cache_writes: int) -> "PriceCalculation | None":
    """Find what the model's host lists. What others charge for an open model says nothing of a local copy."""
    import genai_prices

    if spec.provider == "ollama":
        return None
    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=cache_writes,
        output_tokens=usage.output_tokens,
    )
    try:
        if spec.provider != "compatible":
            price_list = _PRICE_LISTS.get(spec.provider, spec.provider)
            return genai_prices.calc_price(counts, spec.name, provider_id=price_list)
        if _CLOSED_MODEL.match(spec.name):
            return genai_prices.calc_price(counts, spec.name)
        return genai_prices.calc_price(counts, spec.name, provider_api_url=spec.url)
    except (LookupError, ValueError):  # an unlisted model or host, or counts that do not add up
        return None
