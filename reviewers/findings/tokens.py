"""Code as tokens, without what a formatter or a comment can change.

A quote is a fragment that no parser takes, and the text is untrusted, so one linear pattern reads it.
"""

import math
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewers.base.filetypes import is_prose
from reviewers.base.secrets import MASK
from reviewers.base.text import remove_whitespace

_HASH = r"(?<![${\\])#.*"
_BLOCK = r"(?s:/\*.*?(?:\*/|\Z))"
_SLASHES = rf"(?<![:\\])//.*|{_BLOCK}"
_MARKUP = r"(?s:<!--.*?(?:-->|\Z))"
_COMMENTS_BY_SUFFIX = {
    "py pyi pyx rb rake sh bash zsh yml yaml toml pl pm r ex exs jl nim ps1 mk cmake bzl cfg conf": _HASH,
    "php tf hcl nix": f"{_HASH}|{_SLASHES}",
    "sql lua hs elm": f"--.*|{_BLOCK}",
    "html htm xml vue svelte": f"{_MARKUP}|{_SLASHES}",
}
_CODE = r""""(?:\\.|[^"\\\n]){0,300}"|'(?:\\.|[^'\\\n]){0,300}'|\w+|[-+*/%&|^<>=!:]=+|=>|&&|\|\||\*\*|\S"""

# How tightly tokens bind, the loosest first. Those of the first row separate whole expressions.
_PRECEDENCE = (
    "( ) [ ] { } , ; : = += -= *= /= %= &= |= ^= := => return yield raise throw assert while elif if else",
    "? lambda for as await not ! & | ^ ~ @",  # these vary by language
    "or ||",
    "and &&",
    "== != === !== < > <= >= in is",
    "+ -",
    "* / %",
    "**",
)
_BINDING = {text: rank for rank, row in enumerate(_PRECEDENCE) for text in row.split()}
_VARIES = 1  # the rank of the row that varies by language


class CodeToken(NamedTuple):
    text: str
    line: int


def read_tokens(path: str, text: str) -> list[CodeToken]:
    """The tokens of some code, without its comments. A comment that holds a secret counts as code."""
    tokens = []
    line = 1
    for match in re.finditer(rf"\n|(?P<comment>{_comment_pattern(path)})|{_CODE}", text):
        if match[0] != "\n" and (not match["comment"] or MASK in match[0]):
            tokens.append(CodeToken(remove_whitespace(match[0]), line))
        line += match[0].count("\n")
    return tokens


def longest_word(tokens: list[CodeToken]) -> bytes:
    """The longest name or keyword, by which to rule a file out before it is masked and read."""
    return max((token.text for token in tokens if token.text.isidentifier()), key=len, default="").encode()


def _comment_pattern(path: str) -> str:
    suffix = PurePosixPath(path).suffix.lower().removeprefix(".")
    for suffixes, pattern in _COMMENTS_BY_SUFFIX.items():
        if not suffix or suffix in suffixes.split():  # scripts and build files have no suffix
            return pattern
    return _MARKUP if is_prose(path) else _SLASHES


class _Group(NamedTuple):
    """An open bracket."""

    start: int  # the index of its token
    bindings: set[float]  # of the tokens directly inside it


def without_wrapping(tokens: list[CodeToken]) -> list[CodeToken]:
    """Drop what wrapping a line adds: redundant parentheses, trailing commas and backslashes."""
    tokens = [token for token in tokens if token.text != "\\"]
    dropped = set()
    groups = [_Group(-1, set())]
    for index, token in enumerate(tokens):
        if token.text in ("(", "[", "{"):
            groups.append(_Group(index, set()))
        elif token.text in (")", "]", "}") and len(groups) > 1:
            group = groups.pop()
            if _is_redundant(tokens, group, index):
                dropped |= {group.start, index}
                groups[-1].bindings.update(group.bindings)
            elif tokens[index - 1].text == "," and not _may_be_a_tuple(tokens, group):
                dropped.add(index - 1)
        else:
            groups[-1].bindings.add(_binding_inside(token.text))
    return [token for index, token in enumerate(tokens) if index not in dropped]


def _is_redundant(tokens: list[CodeToken], group: _Group, end: int) -> bool:
    """Whether parentheses hold an expression that binds more tightly than both of its neighbours."""
    if tokens[group.start].text != "(" or end == group.start + 1:
        return False
    outside = max(_binding_before(tokens, group.start), _binding_after(tokens, end))
    return min(group.bindings, default=math.inf) > outside


def _may_be_a_tuple(tokens: list[CodeToken], group: _Group) -> bool:
    return tokens[group.start].text == "(" and _binding_before(tokens, group.start) < math.inf


def _binding_inside(text: str) -> float:
    """The rank of a token within parentheses. A name or a literal binds the most tightly."""
    return _VARIES if text in ("if", "else", ":") else _BINDING.get(text, math.inf)


def _binding_before(tokens: list[CodeToken], start: int) -> float:
    text = tokens[start - 1].text if start else ";"
    return math.inf if text in (")", "]") else _binding_beside(text)  # a call


def _binding_after(tokens: list[CodeToken], end: int) -> float:
    if end + 1 == len(tokens):
        return 0
    text, line = tokens[end + 1]
    if line > tokens[end].line and text != "." and _BINDING.get(text, 0) <= _VARIES:
        return 0  # the next statement
    return math.inf if text in ("(", "[") else _binding_beside(text)


def _binding_beside(text: str) -> float:
    """The rank of a token next to parentheses. In doubt it is the highest, so that they are kept."""
    binding = _BINDING.get(text, math.inf)
    return math.inf if binding == _VARIES else binding
