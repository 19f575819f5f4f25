"""Noticing that a server cut a prompt to fit its context. Ollama does so without an error."""

import json
import re
from collections.abc import Iterator

from reviewers.base.text import estimate_tokens
from reviewers.llm.model import ModelError, ModelRequest, Prompt, Usage

# Tokenizers split text into such pieces first, and each piece takes at least one token.
_PIECE = re.compile(r"[^\w\n]?[^\W\d]+|\d{1,3}| ?[^\w\s]+\n*|\s+")
_TOLERANCE = 0.8
_SMALLEST_CONTEXT = 1000  # a lower count is not that of a full context: the server counts in its own way
_CONTEXT_SIZES = {2**power - reserved for power in range(10, 21) for reserved in (0, 1)}


def check_prompt_was_read(request: ModelRequest, reported: Usage) -> None:
    """Raise if the server counted fewer input tokens than any tokenizer could."""
    read = reported.input_tokens
    if read < _SMALLEST_CONTEXT or reported.cached_tokens > read:  # the count is not of the whole prompt
        return
    text = "\n".join(_texts(request))
    sent = estimate_tokens(text)
    stops_at_a_limit = read < sent and read in _CONTEXT_SIZES
    # Indentation and long words take few tokens, so the characters alone prove nothing.
    is_far_short = read < _TOLERANCE * sent and read < _TOLERANCE * sum(1 for _ in _PIECE.finditer(text))
    if stops_at_a_limit or is_far_short:
        raise ModelError(
            f"the model's server cut the prompt from about {sent:,} tokens to {read:,} (raise its context, "
            "for Ollama with OLLAMA_CONTEXT_LENGTH, and set LINEPIN_CONTEXT_TOKENS to the same size)"
        )


def _texts(request: ModelRequest) -> Iterator[str]:
    """What every chat template puts in a prompt. Many leave earlier reasoning out."""
    yield request.system
    for tool in request.tools:
        yield tool.description
        yield json.dumps(tool.parameters.get("properties", {}), separators=(",", ":"))
    for turn in request.turns:
        if isinstance(turn, Prompt):
            yield turn.text
            yield from (result for _, result in turn.results)
        else:
            yield from (call.arguments for call in turn.calls)
