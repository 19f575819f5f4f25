"""Deciding whether a suggested replacement is safe to commit with one click."""

import os
from dataclasses import replace

from reviewers.base.secrets import MASK
from reviewers.base.text import split_lines
from reviewers.change.change import Change
from reviewers.findings.finding import Finding
from reviewers.graph.parsing import parses

_LOST = "\N{REPLACEMENT CHARACTER}"


def with_suggestion(finding: Finding, change: Change, quote: str, suggestion: str, whole: bool) -> Finding:
    """Attach the suggestion. In any doubt it stays a plain example."""
    old = split_lines(finding.code)
    ending = "\r" if old[0].endswith("\r") else ""
    # Models often leave the same indentation off both the quote and its replacement.
    dropped = _indent(old[0]).removesuffix(_indent(quote.lstrip("\r\n")))
    typed = [line.removesuffix("\r") for line in split_lines(suggestion)]
    if typed and _indent(typed[0]) == _indent(old[0]):
        dropped = ""
    new = [(dropped + line if line else "") + ending for line in typed]
    if new == old:
        return finding
    committable = whole and finding.side == "RIGHT" and _applies_cleanly(finding, change, old, new)
    return replace(finding, suggestion="\n".join(new), committable=committable)


def _applies_cleanly(finding: Finding, change: Change, old: list[str], new: list[str]) -> bool:
    lines = change.lines(finding.path)
    before = "\n".join(lines) + "\n"
    after = "\n".join([*lines[: finding.start_line - 1], *new, *lines[finding.line :]]) + "\n"
    indents_in_use = {_indent(line)[:1] for line in lines} - {""}
    return (
        _LOST not in before
        and not any(MASK in line for line in [*old, *new])
        and (not new or _indent(new[0]) == _indent(old[0]))
        and (not indents_in_use or {_indent(line)[:1] for line in new} - {""} <= indents_in_use)
        and _balance(before) == _balance(after)
        and parses(finding.path, os.fsencode(after)) is not False
    )


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _balance(text: str) -> list[int]:
    return [text.count(opening) - text.count(closing) for opening, closing in ("()", "[]", "{}")]
