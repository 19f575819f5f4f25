"""One file's change, row by row."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from unidiff.patch import PatchSet

from reviewers.base.text import printable, split_lines

Side = Literal["LEFT", "RIGHT"]
FileStatus = Literal["added", "modified", "removed", "renamed", "unchanged"]


class Row(NamedTuple):
    kind: str  # "+", "-" or " "
    text: str  # without its LF; a CRLF file keeps its CR
    old: int | None
    new: int | None

    def number(self, side: Side) -> int | None:
        return self.new if side == "RIGHT" else self.old


Hunk = tuple[Row, ...]


@dataclass(frozen=True)
class FileDiff:
    path: str
    old_path: str
    status: FileStatus
    hunks: tuple[Hunk, ...] = ()
    skipped: str | None = None  # why this is not code to review
    in_scope: bool = True

    @property
    def reviewable(self) -> bool:
        return self.in_scope and not self.skipped

    def rows(self, kinds: str = "+- ") -> Iterator[Row]:
        return (row for hunk in self.hunks for row in hunk if row.kind in kinds)

    @property
    def added_lines(self) -> set[int]:
        return {row.new for row in self.rows("+") if row.new}

    @property
    def removed_lines(self) -> set[int]:
        return {row.old for row in self.rows("-") if row.old}

    def render(self) -> str:
        """The diff for a model. Rows carry their line in the new file; removed rows have none."""
        status = f"renamed from {printable(self.old_path)}" if self.status == "renamed" else self.status
        hunks = (
            "\n".join(f"{row.new or ''}{row.kind}{row.text.removesuffix(chr(13))}" for row in hunk)
            for hunk in self.hunks
        )
        return f"### {printable(self.path)} ({status})\n" + "\n…\n".join(hunks)


def parse_hunks(patch: str) -> tuple[Hunk, ...]:
    """Parse one file's hunks. The header is fixed because unidiff misreads unusual paths."""
    lines = [f"{line}\n" for line in ("--- a/file", "+++ b/file", *split_lines(patch))]
    return tuple(
        tuple(
            Row(line.line_type, line.value.removesuffix("\n"), line.source_line_no, line.target_line_no)
            for line in hunk
            if line.line_type in ("+", "-", " ")
        )
        for file in PatchSet(lines)
        for hunk in file
    )
