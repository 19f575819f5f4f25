"""Choosing, by plain rules, whether a chunk needs the capable model or the fast one."""

import re
from typing import Literal, NamedTuple

from reviewers.base.filetypes import is_prose, is_test
from reviewers.git.diff import FileDiff

_SECURITY = re.compile(
    r"auth(?!or)|authori[sz]|passw|secret|token|crypt|permission|\bsql\b|\bexec|\beval\b|subprocess|sanitiz"
    r"|\.github/workflows/|migration",
    re.IGNORECASE,
)
_CONCURRENCY = re.compile(r"\b(async|await|chan|go func|synchronized)\b|thread|mutex|(?<!b)lock|atomic", re.I)
_LOGIC = re.compile(
    r"\b(if|else|for|while|switch|match|case|try|catch|except|return|raise|throw)\b|[=!<>]=|&&|\|\||\w\("
)
_DATA = re.compile(r"\.(json|ya?ml|toml|ini|cfg|csv|xml|svg|s?css|po|snap)$")
_MANY_LINES = 40
_LINES_SEARCHED = 100  # longer code is hard anyway, so searching on could change only the reason


class Tier(NamedTuple):
    """How hard code is to review, and why. Hard code goes to the capable model."""

    name: Literal["simple", "hard"]
    reason: str


def choose_tier(chunk: FileDiff) -> Tier:
    changed = [row.text for row in chunk.rows("+-")]
    text = "\n".join(changed[:_LINES_SEARCHED])
    if is_prose(chunk.path):
        return Tier("simple", "documentation")
    if is_test(chunk.path):
        return Tier("simple", "tests")
    if _SECURITY.search(chunk.path) or _SECURITY.search(text):
        return Tier("hard", "security")
    if _DATA.search(chunk.path):
        return Tier("simple", "data or configuration")
    if _CONCURRENCY.search(text):
        return Tier("hard", "concurrency")
    if _LOGIC.search(text) or len(changed) > _MANY_LINES:
        return Tier("hard", "logic")
    return Tier("simple", "a few lines without logic")
