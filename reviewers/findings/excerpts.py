"""The code that findings point at, for a model that must judge or discuss them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from reviewers.base.text import shorten
from reviewers.change.change import Change
from reviewers.findings.finding import Finding
from reviewers.git.diff import FileDiff, Row, Side

_CITED = re.compile(r"([\w./@+-]{1,200}\.\w+):(\d{1,7})")
_AROUND_A_DEFECT, _AROUND_A_REMARK, _AROUND_A_CITATION = 14, 3, 6


def cited_code(change: Change, findings: Sequence[Finding]) -> Iterator[str]:
    """The rows around each finding and each path:line that it names, changes marked."""
    places: dict[str, list[tuple[Side, int, int, int]]] = defaultdict(list)
    for finding in findings:
        margin = _AROUND_A_DEFECT if finding.is_defect else _AROUND_A_REMARK
        places[finding.path].append((finding.side, finding.start_line, finding.line, margin))
        for name, line in _CITED.findall(finding.body)[:3]:
            if path := _cited_path(change, name):
                places[path].append(("RIGHT", int(line), int(line), _AROUND_A_CITATION))
    for path, spans in places.items():
        file = change.by_path.get(path) or FileDiff(path, path, "unchanged")
        rows = list(_whole_file(change, file))
        index = {
            (side, row.number(side)): at
            for side in {span[0] for span in spans}
            for at, row in enumerate(rows)
        }
        wanted = {
            at
            for side, start, end, margin in spans
            if (side, start) in index and (side, end) in index
            for at in range(
                max(0, index[side, start] - margin), min(len(rows), index[side, end] + margin + 1)
            )
        }
        runs = groupby(enumerate(sorted(wanted)), lambda pair: pair[1] - pair[0])
        hunks = tuple(
            tuple(rows[at]._replace(text=shorten(rows[at].text, 400)) for _, at in run) for _, run in runs
        )
        yield replace(file, hunks=hunks).render()


def _whole_file(change: Change, file: FileDiff) -> Iterator[Row]:
    """The diff with all its context."""
    lines, shown = change.lines(file.path), 0
    for row in (*file.rows(), Row("", "", None, len(lines) + 1)):
        if row.new:
            yield from (Row(" ", lines[n - 1], None, n) for n in range(shown + 1, row.new))
            shown = row.new
        if row.kind:
            yield row


def _cited_path(change: Change, name: str) -> str | None:
    if name in change.head:
        return name
    return next((path for path in (*change.by_path, *change.head.paths) if path.endswith(f"/{name}")), None)
