"""Merge conflict markers that the change adds."""

import re
from collections.abc import Iterator, Sequence

from reviewers.base.filetypes import is_prose
from reviewers.change.change import Change
from reviewers.checks.problems import Problem, introduced
from reviewers.checks.results import CheckResult
from reviewers.checks.sources import FileVersion

# Edit formats for models borrow the markers, with these labels.
_MARKER = re.compile(r"(<{7}|>{7})(?! (SEARCH|REPLACE|ORIGINAL|UPDATED)\b)( |\r?$)")
_FENCE = re.compile(r"\s*(```|~~~)")
_LONG_QUOTE = re.compile(r"\"\"\"|'''|`")


def check(change: Change) -> Iterator[CheckResult]:
    marked = {file.path for file in change.reviewable if any(_MARKER.match(r.text) for r in file.rows("+-"))}
    return introduced(change, "conflicts", lambda source: source.path in marked, _scan)


def _scan(sources: Sequence[FileVersion]) -> Iterator[Problem]:
    title, body = "Unresolved merge conflict", "Keep the right side and remove the markers."
    for source in sources:
        for line, quoted in _conflicts(source):
            yield Problem(source, line, None if quoted else "high", title, body)


def _conflicts(source: FileVersion) -> Iterator[tuple[int, bool]]:
    """Each conflict's line, and whether it is in a code block or a long string, as examples are."""
    prose = is_prose(source.path)
    inside, quotes = False, 0
    for number, text in enumerate(source.lines, 1):
        if _MARKER.match(text):
            # A closing marker counts only if it was left behind alone.
            if text.startswith("<") or not inside:
                yield number, quotes % 2 == 1
            inside = text.startswith("<")
        quotes += bool(_FENCE.match(text)) if prose else len(_LONG_QUOTE.findall(text))
