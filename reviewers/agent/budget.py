"""The rounds, time and tokens that one agent may use."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

MAX_OUTPUT_TOKENS = 8192  # reasoning counts against it
MIN_OUTPUT_TOKENS = 1000

# Fractions of a budget.
_RUNNING_LOW_FROM = 0.7
_LAST_ROUND_FROM = 0.9


@dataclass
class Budget:
    """An agent's limits, and how much of each it has used. The clock starts when the budget is made."""

    tokens: int
    rounds: int
    seconds: float
    spent: int = 0
    rounds_used: int = 0
    started: float = field(default_factory=time.monotonic)

    @property
    def tokens_left(self) -> int:
        return self.tokens - self.spent

    @property
    def seconds_left(self) -> float:
        return self.seconds - (time.monotonic() - self.started)

    def reserve(self, input_tokens: int, context_tokens: int) -> int | None:
        """Pay for a call in advance. Returns the output that it may write, or None if that is too little."""
        room = min(self.tokens_left, context_tokens) - input_tokens
        output_tokens = min(MAX_OUTPUT_TOKENS, room)
        if output_tokens < MIN_OUTPUT_TOKENS:
            return None
        self.spent += input_tokens + output_tokens
        self.rounds_used += 1
        return output_tokens

    def settle(self, *, reserved: int, used: int) -> None:
        """Replace the tokens reserved for a call by those that it used."""
        self.spent += used - reserved

    @contextmanager
    def lend(self, tokens: int, rounds: int) -> Iterator["Budget"]:
        """Give part of this budget to another agent. What that leaves unspent comes back."""
        share = Budget(tokens, rounds, self.seconds_left * _LAST_ROUND_FROM)
        self.spent += tokens
        try:
            yield share
        finally:
            self.spent -= share.tokens_left

    def is_last_round(self, input_tokens: int, context_tokens: int) -> bool:
        """Whether no further call could follow the one about to be made."""
        return (
            self.rounds_used + 1 >= self.rounds
            or self.tokens_left < 2 * input_tokens + 4 * MIN_OUTPUT_TOKENS
            or context_tokens < input_tokens + 3 * MIN_OUTPUT_TOKENS
            or self.seconds_left < self.seconds * (1 - _LAST_ROUND_FROM)
        )

    def is_running_low(self, input_tokens: int) -> bool:
        """Whether most of the rounds, tokens or time will be gone after the call about to be made."""
        of_rounds = (self.rounds_used + 1) / self.rounds
        of_tokens = (self.spent + 2 * input_tokens) / self.tokens
        of_time = 1 - self.seconds_left / self.seconds
        return max(of_rounds, of_tokens, of_time) >= _RUNNING_LOW_FROM
