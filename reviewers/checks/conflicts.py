"""Merge conflict markers that the change adds."""

import re
from collections.abc import Iterator, Sequence

from reviewers.base.filetypes import is_prose
from reviewers.change.change import Change
from reviewers.checks.introduced import report_introduced
from reviewers.checks.results import CheckResult
from reviewers.checks.scanning import FileVersion, Problem
from reviewers.git.diff import FileDiff

# Edit formats for models borrow the markers, with these labels.
_MARKER = re.compile(r"(<{7}|>{7})(?! (SEARCH|REPLACE|ORIGINAL|UPDATED)\b)( |\r?$)")
_CODE_FENCE = re.compile(r"\s*(```|~~~)")
_MULTILINE_QUOTE = re.compile(r"\"\"\"|'''|`")


def check_conflicts(change: Change) -> Iterator[CheckResult]:
    paths = {file.path for file in change.reviewable if _changes_a_marker(file)}
    return report_introduced(change, "conflicts", wants=lambda source: source.path in paths, scan=_scan)


def _changes_a_marker(file: FileDiff) -> bool:
    return any(_MARKER.match(row.text) for row in file.rows("+-"))


def _scan(sources: Sequence[FileVersion]) -> Iterator[Problem]:
    for source in sources:
        yield from _conflicts_in(source)


def _conflicts_in(source: FileVersion) -> Iterator[Problem]:
    """Yield each conflict. One in a code block or a multi-line string is unsure: it may be an example."""
    prose = is_prose(source.path)
    in_conflict = False
    quotes = 0  # the fences or quotes so far: an odd number means that one is open
    for number, text in enumerate(source.lines, 1):
        if _MARKER.match(text):
            opens = text.startswith("<")
            # A closing marker counts only if it was left behind alone.
            if opens or not in_conflict:
                yield Problem(
                    source,
                    number,
                    severity=None if quotes % 2 else "high",
                    title="Unresolved merge conflict",
                    body="Keep the right side and remove the markers.",
                )
            in_conflict = opens
        if not prose:
            quotes += len(_MULTILINE_QUOTE.findall(text))
        elif _CODE_FENCE.match(text):
            quotes += 1
