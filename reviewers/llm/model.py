"""The interface to a model: its spec, requests, replies and errors. No provider's SDK is imported here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

Provider = Literal["anthropic", "openai", "compatible", "gemini", "azure", "bedrock"]


@dataclass(frozen=True)
class ModelSpec:
    """Which model to call, where, and with what key."""

    provider: Provider
    name: str
    url: str | None = None
    key: str | None = field(default=None, repr=False)
    context_tokens: int | None = None
    region: str | None = None

    @property
    def full_name(self) -> str:
        return f"{self.provider}:{self.name}"


class ModelError(Exception):
    """A model call failed. One that `Model.reply` raises is final, and holds no secret.

    The message is our own words, then after a colon the provider's, if it gave any.
    """

    @property
    def summary(self) -> str:
        """Our words alone. The provider's are for the operator: they speak of keys, quotas and bills."""
        return str(self).partition(": ")[0]


class RetryableModelError(ModelError):
    """A failure that may pass: 429, 5xx, a lost connection."""

    max_attempts = 5

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after  # the seconds that the provider asked us to wait


class RateLimited(RetryableModelError):
    max_attempts = 9  # enough pauses to outlast a limit by the minute


@dataclass(frozen=True)
class Usage:
    """The tokens and cost of one or more model calls."""

    calls: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0  # the part of the input that the provider had cached
    output_tokens: int = 0
    cost: float | None = 0.0  # US dollars; None where a model's price is unknown
    models: tuple[str, ...] = ()  # as the provider named them

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cost=None if self.cost is None or other.cost is None else self.cost + other.cost,
            models=tuple(sorted({*self.models, *other.models})),
        )


@dataclass(frozen=True)
class ToolSpec:
    """A tool as it is described to a model."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, unless the model broke it


@dataclass(frozen=True)
class ModelReply:
    calls: tuple[ToolCall, ...]
    usage: Usage
    cut_off: bool  # it filled the output cap
    size: int  # the tokens that sending it back will cost
    original: object  # sent back unchanged, since providers sign their thinking; never published
    cache_writes: int = 0  # the part of the input that was newly cached, which some providers price higher


@dataclass(frozen=True)
class Prompt:
    """Our turn in a conversation: text, the results of the model's tool calls, or both."""

    text: str = ""
    results: tuple[tuple[ToolCall, str], ...] = ()


@dataclass(frozen=True)
class ModelRequest:
    system: str
    turns: Sequence[Prompt | ModelReply]
    tools: Sequence[ToolSpec]
    input_tokens: int  # our estimate
    max_output_tokens: int
    seconds_left: float = math.inf  # no retry waits past this


class Model(Protocol):
    """What an agent needs of a model."""

    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int: ...

    def price(self, input_tokens: int, output_tokens: int) -> float | None: ...

    async def reply(self, request: ModelRequest) -> ModelReply: ...


@dataclass(frozen=True)
class Models:
    """The two models that a review uses. They may be the same one."""

    capable: Model
    fast: Model
