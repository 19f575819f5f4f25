"""The few rows of a diff that a stored run keeps, to show a finding once the commits are gone."""

from collections.abc import Iterable

from reviewers.agent.events import FindingExcerpt
from reviewers.base.text import shorten, squeeze
from reviewers.change.change import Change
from reviewers.findings.finding import Finding
from reviewers.git.diff import Hunk, Row

_MARGIN, _MOST_ROWS, _ROW_CHARACTERS = 3, 30, 240


def locate(change: Change, findings: Iterable[Finding]) -> list[FindingExcerpt]:
    """A finding from an earlier review is left out if its lines now hold other code."""
    places = {(f.path, f.side, f.start_line, f.line, f.code): f for f in findings if f.code}
    return [FindingExcerpt(*place, _rows(change, f)) for place, f in places.items() if _is_there(change, f)]


def _is_there(change: Change, finding: Finding) -> bool:
    lines = change.lines(finding.path, finding.side)[finding.start_line - 1 : finding.line]
    return squeeze("".join(lines)) == squeeze(finding.code)


def _rows(change: Change, finding: Finding) -> Hunk:
    file, lines = change.by_path.get(finding.path), range(finding.start_line, finding.line + 1)
    for rows in (*(file.hunks if file else ()), _whole_side(change, finding)):
        marked = [at for at, row in enumerate(rows) if row.number(finding.side) in lines]
        if len(marked) == len(lines):
            shown = rows[max(0, marked[0] - _MARGIN) : marked[-1] + _MARGIN + 1][:_MOST_ROWS]
            return tuple(row._replace(text=shorten(row.text.rstrip(), _ROW_CHARACTERS)) for row in shown)
    return ()


def _whole_side(change: Change, finding: Finding) -> Hunk:
    """For lines that no one hunk holds."""
    file, side = change.by_path.get(finding.path), finding.side
    in_diff = {row.number(side): row for row in file.rows()} if file else {}
    return tuple(
        in_diff.get(n) or (Row(" ", text, None, n) if side == "RIGHT" else Row(" ", text, n, None))
        for n, text in enumerate(change.lines(finding.path, side), 1)
    )
