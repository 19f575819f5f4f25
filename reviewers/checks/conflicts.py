"""Merge conflict markers that the change adds."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from reviewers.base.digest import digest
from reviewers.base.filetypes import is_prose
from reviewers.base.text import remove_whitespace, split_lines
from reviewers.change.change import Change
from reviewers.change.exemptions import CREDENTIALS, GENERATED, LOCK_FILE
from reviewers.change.load import with_hunks
from reviewers.checks.introduced import report_introduced
from reviewers.checks.results import CheckResult
from reviewers.checks.scanning import FileVersion, Problem, skipped_text_files
from reviewers.git.diff import FileDiff

# Edit formats for models borrow the markers, with these labels.
_MARKER = re.compile(r"(<{7}|>{7})(?! (SEARCH|REPLACE|ORIGINAL|UPDATED)\b)( |\r?$)")
_CODE_FENCE = re.compile(r"\s*(```|~~~)")
_MULTILINE_QUOTE = re.compile(r"\"\"\"|'''|`")
_MAX_FINGERPRINTED_LINES = 50


def check_conflicts(change: Change) -> Iterator[CheckResult]:
    """Report each new conflict, even in a file that no model reads."""
    suspects = [file for file in skipped_text_files(change) if _has_a_marker(change.head.text(file.path))]
    change = with_hunks(change, suspects)
    files = [file for file in change.files if file.in_scope and _changes_a_marker(file)]
    # A tool's output holds no example of a conflict, and its quotes need not pair.
    without_examples = {file.path for file in files if file.skipped in (LOCK_FILE, GENERATED, CREDENTIALS)}

    def scan(sources: Sequence[FileVersion]) -> Iterator[Problem]:
        for source in sources:
            yield from _conflicts_in(source, may_hold_examples=source.path not in without_examples)

    return report_introduced(change, "conflicts", wants=lambda source: True, scan=scan, files=files)


def _has_a_marker(text: str) -> bool:
    might = "<" * 7 in text or ">" * 7 in text  # far quicker than a look at each line
    return might and any(map(_MARKER.match, split_lines(text.removeprefix("\ufeff"))))


def _changes_a_marker(file: FileDiff) -> bool:
    return any(_MARKER.match(row.text.removeprefix("\ufeff")) for row in file.rows("+-"))


def _conflicts_in(source: FileVersion, *, may_hold_examples: bool) -> Iterator[Problem]:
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
                    severity=None if may_hold_examples and quotes % 2 else "high",
                    title="Unresolved merge conflict",
                    body="Keep the right side and remove the markers.",
                    fingerprints=(_fingerprint(source, number),),
                )
            in_conflict = opens
        if not prose:
            quotes += len(_MULTILINE_QUOTE.findall(text))
        elif _CODE_FENCE.match(text):
            quotes += 1


def _fingerprint(source: FileVersion, marker_line: int) -> str:
    """Tell a conflict from others, whose markers are the same, by its masked lines up to the next marker."""
    lines = source.snapshot.lines(source.stored_path)[marker_line : marker_line + _MAX_FINGERPRINTED_LINES]
    inside = takewhile(lambda line: not _MARKER.match(line), lines)
    return digest(remove_whitespace("".join(inside)))[:4]
