"""What the loop needs of a model. Importing this costs nothing; `wire` is slow to import."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol


class ModelError(Exception):
    """A call failed for good. The message is fit to publish."""


@dataclass(frozen=True)
class Usage:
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
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.cached_tokens + other.cached_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            tuple(sorted({*self.models, *other.models})),
        )


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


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
    @property
    def name(self) -> str: ...

    @property
    def context_tokens(self) -> int: ...

    def price(self, input_tokens: int, output_tokens: int) -> float | None: ...

    async def reply(self, request: ModelRequest) -> ModelReply: ...


@dataclass(frozen=True)
class Models:
    capable: Model
    fast: Model
