"""The model quotes code; this finds the lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from reviewers.base.digest import digest
from reviewers.base.text import split_lines, squeeze
from reviewers.change.change import Change
from reviewers.findings.finding import Finding
from reviewers.git.diff import FileDiff, Side

_DIFF_PREFIX = re.compile(r"^(\d+[+ ]?|[+ ])")


class Anchor(NamedTuple):
    side: Side
    start: int
    end: int
    whole: bool  # the quote holds these lines in full


def find_quote(
    change: Change, path: str, quote: str, near: int | None = None, pieces: Sequence[FileDiff] = ()
) -> Anchor | None:
    """The best place for a quote: the line that the model named, else changed code in its own unit."""
    file = change.by_path.get(path)
    own = [piece for piece in pieces if piece.path == path] or ([file] if file else [])
    changed, shown = _line_numbers(own, "+-"), _line_numbers(own, "+- ")

    def merit(anchor: Anchor) -> tuple[bool, bool, bool, bool, bool, int]:
        right = anchor.side == "RIGHT"
        return (
            right and near is not None and anchor.start <= near <= anchor.end,
            _touches(anchor, changed),
            _touches(anchor, shown),
            right,
            anchor.whole,
            -abs(anchor.start - (near or 0)),
        )

    for sides, lines in _readings(split_lines(quote)):
        if anchors := [anchor for side in sides for anchor in _occurrences(change, path, side, lines)]:
            return max(anchors, key=merit)
    return None


def pin(finding: Finding, change: Change, anchor: Anchor) -> Finding:
    lines = change.lines(finding.path, anchor.side)
    code = "\n".join(lines[anchor.start - 1 : anchor.end])
    above = _above(lines, anchor.start)
    return replace(
        finding, side=anchor.side, start_line=anchor.start, line=anchor.end, code=code, above=above
    )


def relocate(finding: Finding, change: Change) -> Finding | None:
    """The finding where its code is now, in its own file or moved to another; None if that is gone."""
    code = split_lines(finding.code)
    for path in dict.fromkeys([finding.path, *change.by_path]):
        file, moved = change.by_path.get(path), path != finding.path
        if moved and not (file and file.hunks) and not (file and file.old_path == finding.path):
            continue
        anchors = [anchor for anchor in _occurrences(change, path, finding.side, code) if anchor.whole]
        changed = _line_numbers([file], "+-") if file and anchors else set()
        if moved and file and file.old_path != finding.path:
            anchors = [anchor for anchor in anchors if _touches(anchor, changed)]
        if anchors:
            lines = change.lines(path, finding.side)
            best = max(
                anchors,
                key=lambda a: (
                    _above(lines, a.start) == finding.above,
                    _touches(a, changed),
                    -abs(a.start - finding.start_line),
                ),
            )
            placed = pin(replace(finding, path=path), change, best)
            return replace(placed, committable=finding.committable and placed.code == finding.code)
    return None


def _readings(lines: list[str]) -> Iterator[tuple[tuple[Side, ...], list[str]]]:
    """The quote as given, then as rows copied from our diff with their numbers and signs."""
    yield ("RIGHT", "LEFT"), lines
    yield ("RIGHT",), [_DIFF_PREFIX.sub("", line) for line in lines if not line.startswith("-")]
    yield ("LEFT",), [line[1:] if line.startswith("-") else _DIFF_PREFIX.sub("", line) for line in lines]


def _occurrences(change: Change, path: str, side: Side, quote: list[str]) -> list[Anchor]:
    """Matches that ignore white space and blank lines. Old code counts only where it was removed."""
    file, wanted = change.by_path.get(path), [text for line in quote if (text := squeeze(line))]
    if not wanted or (side == "LEFT" and not file):
        return []
    rows = [(n, text) for n, line in enumerate(change.lines(path, side), 1) if (text := squeeze(line))]
    anchors = []
    for index in range(len(rows) - len(wanted) + 1):
        if wanted[0] not in rows[index][1]:
            continue
        found = [text for _, text in rows[index : index + len(wanted)]]
        ends_fit = found[0].endswith(wanted[0]) and found[-1].startswith(wanted[-1])
        if len(wanted) == 1 or (ends_fit and found[1:-1] == wanted[1:-1]):
            anchors.append(Anchor(side, rows[index][0], rows[index + len(wanted) - 1][0], found == wanted))
    if side == "LEFT" and file and anchors:
        removed = _line_numbers([file], "-")
        return [anchor for anchor in anchors if _touches(anchor, removed)]
    return anchors


def _line_numbers(files: Sequence[FileDiff], kinds: str) -> set[tuple[Side, int | None]]:
    rows = (row for file in files for row in file.rows(kinds))
    return {("LEFT", row.old) if row.kind == "-" else ("RIGHT", row.new) for row in rows}


def _touches(anchor: Anchor, lines: set[tuple[Side, int | None]]) -> bool:
    return any((anchor.side, number) in lines for number in range(anchor.start, anchor.end + 1))


def _above(lines: list[str], start: int) -> str:
    return digest([squeeze(line) for line in lines[max(0, start - 4) : start - 1]])
