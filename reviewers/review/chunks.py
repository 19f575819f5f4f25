"""Cutting a file's diff into pieces that fit a model. Results are remembered by piece."""

import zlib
from dataclasses import replace
from itertools import groupby

from reviewers.base.text import CHARACTERS_PER_TOKEN
from reviewers.git.diff import FileDiff, Row

_ROW_OVERHEAD = 6  # the number, the sign and the line end


def weight(piece: FileDiff) -> int:
    """Roughly the tokens of the rendered piece."""
    return (len(piece.path) + sum(map(_characters, piece.rows()))) // CHARACTERS_PER_TOKEN + 5


def split(file: FileDiff, limit_tokens: int) -> list[FileDiff]:
    """Cuts are chosen by content, so an edit to one piece leaves the others as they were."""
    limit = limit_tokens * CHARACTERS_PER_TOKEN
    rows = [(number, row) for number, hunk in enumerate(file.hunks) for row in hunk]
    pieces, start = [], 0
    while start < len(rows):
        end, used, cuts = start, 0, []
        while end < len(rows) and (end == start or used + _characters(rows[end][1]) <= limit):
            used += _characters(rows[end][1])
            end += 1
            if used > limit // 2 and end < len(rows):
                cuts.append(end)
        if end < len(rows) and cuts:
            end = min(cuts, key=lambda cut: _harm(rows[cut - 1], rows[cut]))
        hunks = tuple(tuple(row for _, row in group) for _, group in groupby(rows[start:end], lambda r: r[0]))
        pieces.append(replace(file, hunks=hunks))
        start = end
    return [piece for piece in pieces if any(piece.rows("+-"))]


def _characters(row: Row) -> int:
    return len(row.text) + _ROW_OVERHEAD


def _harm(before: tuple[int, Row], after: tuple[int, Row]) -> tuple[bool, bool, int, int]:
    """Best between hunks, then after a blank line, then before shallow code."""
    text = after[1].text
    depth = len(text) - len(text.lstrip()) if text.strip() else 999
    return before[0] == after[0], bool(before[1].text.strip()), depth, zlib.crc32(text.encode())
