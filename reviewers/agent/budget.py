"""The calls, time and tokens that one agent may use."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from reviewers.agent.clock import Clock

# Reasoning counts against the output cap. Only a model that has filled the first gets the second.
FIRST_OUTPUT_CAP = 16_384
RAISED_OUTPUT_CAP = 32_768
MIN_OUTPUT_TOKENS = 1000
CALLS_BEYOND_ROUNDS = 30  # some models report one finding a reply

_TOKENIZER_MARGIN = 1.3  # real tokenizers count about a fifth more than our estimate
_RUNNING_LOW_FROM = 0.7  # of the rounds
_LOOKUPS_UNTIL = 0.7  # of the time
_TIME_LENT = 0.9  # of what is left


def with_margin(estimated_tokens: int) -> int:
    """The most that a provider is likely to count for text that we have only estimated."""
    return math.ceil(estimated_tokens * _TOKENIZER_MARGIN)


def estimate_that_fits(tokens: int) -> int:
    """The largest estimate whose text surely fits in so many of a provider's tokens."""
    return int(tokens / _TOKENIZER_MARGIN)


class Budget:
    """An agent's limits, and how much of each it has used. The clock starts when the budget is made.

    A round is a reply that looks something up, or achieves nothing. One that only delivers work is free.
    """

    def __init__(
        self, tokens: int, rounds: int, seconds: float, *, replies_kept: int = 2, lender: Clock | None = None
    ) -> None:
        self.tokens = tokens
        self.rounds = rounds
        self.clock = Clock(seconds, lender)
        self.spent = 0
        self.rounds_used = 0
        self.calls_made = 0
        self._replies_kept = replies_kept  # lookups must leave the tokens for so many more replies

    @property
    def tokens_left(self) -> int:
        return self.tokens - self.spent

    @property
    def max_calls(self) -> int:
        return self.rounds + CALLS_BEYOND_ROUNDS

    @property
    def is_running_low(self) -> bool:
        """Whether most of the rounds will be gone after the next."""
        return self.rounds_used > 0 and self.rounds_used + 1 >= self.rounds * _RUNNING_LOW_FROM

    def reserve(self, input_tokens: int, output_cap: int) -> int | None:
        """Pay for a call in advance. Returns the output that it may write, or None if that is too little."""
        output_tokens = min(output_cap, self.tokens_left - input_tokens)
        if output_tokens < MIN_OUTPUT_TOKENS:
            return None
        self.spent += input_tokens + output_tokens
        self.calls_made += 1
        return output_tokens

    def settle(self, *, reserved: int, used: int) -> None:
        """Replace the tokens reserved for a call by those that it used."""
        self.spent += used - reserved

    @contextmanager
    def lend(self, tokens: int, rounds: int) -> Iterator["Budget"]:
        """Give part of this budget to another agent. What that leaves unspent comes back."""
        share = Budget(tokens, rounds, self.clock.seconds_left * _TIME_LENT, lender=self.clock)
        self.spent += tokens
        try:
            yield share
        finally:
            self.spent -= share.tokens_left

    def may_look_up(self, input_tokens: int, context_tokens: int) -> bool:
        """Whether the reply to the call about to be made could look something up, and then be followed."""
        has_time = self.clock.seconds_left > self.clock.seconds * (1 - _LOOKUPS_UNTIL)
        room = self.room_to_read(input_tokens, context_tokens, about_to_spend=input_tokens)
        return self.rounds_used < self.rounds and has_time and room > 0

    def room_to_read(self, input_tokens: int, context_tokens: int, about_to_spend: int = 0) -> int:
        """How much a conversation may grow. Every later reply pays for the whole of it again."""
        per_reply = (self.tokens_left - about_to_spend) // self._replies_kept
        room = min(per_reply - MIN_OUTPUT_TOKENS, context_tokens - 3 * MIN_OUTPUT_TOKENS) - input_tokens
        return estimate_that_fits(room)
