from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, zip_longest
from typing import TypeVar

from reviewers.git.diff import FileDiff
from reviewers.graph.edits import Edit
from reviewers.graph.facts import Symbol, Use
from reviewers.graph.graph import Graph

T = TypeVar("T")
_MAX_LINES_READ, _NEARBY_LINES = 400, 12
BACKGROUND = NEAR, IMPORTS, ALSO_USES, REST = (
    "near the change",
    "imports",
    "also uses",
    "the rest of the file",
)


@dataclass(frozen=True)
class Snippet:
    path: str
    start: int  # lines of the head, inclusive
    end: int
    why: str
    for_path: str  # the changed file that it serves

    @property
    def is_background(self) -> bool:
        """Shown for orientation. A review does not rest on it, so a change to it costs no new one."""
        return self.why.startswith(BACKGROUND)


class Piece:
    """A changed file, or some of its hunks, as the graph sees it."""

    def __init__(self, graph: Graph, diff: FileDiff) -> None:
        self.graph, self.diff, self.path = graph, diff, diff.path
        self.source = graph.head.source(diff.path)
        self._before = graph.base.source(diff.old_path)
        self.added = diff.added_lines

    def snippet(self, path: str, start: int, end: int, why: str) -> Snippet:
        return Snippet(path, max(start, 1), end, why, self.path)

    def whole(self, symbol: Symbol, why: str) -> Snippet:
        return self.snippet(symbol.path, symbol.start, symbol.end, why)

    @cached_property
    def spots(self) -> dict[Symbol | None, list[int]]:
        """The head's changed lines, by the function that holds them. A removal counts as the line before."""
        spots: dict[Symbol | None, list[int]] = {}
        for hunk in self.diff.hunks:
            line = next((row.new for row in hunk if row.new), 0)
            for row in hunk:
                line = row.new or line
                if line and row.kind != " " and row.text.strip():
                    spots.setdefault(self.source.function_at(line) if self.source else None, []).append(line)
        return spots

    @cached_property
    def edits(self) -> list[Edit]:
        """Those of the file's edits that this piece holds."""
        removed = self.diff.removed_lines
        return [
            edit
            for edit in self.graph.edits_of(self.path)
            if not removed.isdisjoint(edit.old.lines)
            or (edit.new and not self.added.isdisjoint(edit.new.lines))
        ]

    @cached_property
    def used(self) -> list[Use]:
        """What the new lines name, and then what only the removed ones called."""
        first_change = min((lines[0] for lines in self.spots.values()), default=1)
        removed = islice(sorted(self.diff.removed_lines), _MAX_LINES_READ)
        calls = (use for use in self._before.uses_on(removed) if use.arguments) if self._before else ()
        dropped = (use._replace(path=self.path, line=first_change) for use in calls)
        return _each_once([*self.names_on(sorted(self.added)), *dropped])

    @cached_property
    def used_nearby(self) -> list[Use]:
        """What the changed functions name on their other lines, close to the change."""
        near = {
            number
            for function, lines in self.spots.items()
            for line in lines
            for number in range(line - _NEARBY_LINES, line + _NEARBY_LINES + 1)
            if function and function.holds(number)
        }
        return self.names_on(sorted(near - self.added))

    def names_on(self, lines: Iterable[int]) -> list[Use]:
        """Calls first, then types and constants; those new to the file before those that it already used."""

        def rank(use: Use) -> tuple[bool, bool, bool]:
            familiar = bool(self._before and self._before.content.count(use.name.encode()) > 2)
            return not (use.arguments or use.name[0].isupper()), familiar, not use.arguments

        uses = self.source.uses_on(islice(lines, _MAX_LINES_READ)) if self.source else ()
        return sorted(_each_once(use for use in uses if use.role == "reads"), key=rank)


def _each_once(uses: Iterable[Use]) -> list[Use]:
    unique: dict[tuple[str, str], Use] = {}
    for use in uses:
        unique.setdefault((use.qualifier, use.name), use)
    return list(unique.values())


def interleaved(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """The first of each group, then the second of each, and so on."""
    return (item for items in zip_longest(*groups) for item in items if item is not None)
