"""What every source of evidence works with: a view of one chunk of the diff, and the snippets for it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import TypeVar

from reviewers.git.diff import FileDiff
from reviewers.graph.edits import Edit
from reviewers.graph.graph import Graph
from reviewers.graph.symbols import Symbol, Use

T = TypeVar("T")
_MAX_LINES_READ = 400
_NEARBY_LINES = 12

# A snippet is background if its `why` starts with one of these.
NEAR_THE_CHANGE = "near the change"
IMPORTS = "imports"
ALSO_USES = "also uses"
REST_OF_FILE = "the rest of the file"
_BACKGROUND = (NEAR_THE_CHANGE, IMPORTS, ALSO_USES, REST_OF_FILE)


@dataclass(frozen=True)
class Snippet:
    """Lines of the head to show to a reviewer, with the reason."""

    path: str
    start: int
    end: int  # inclusive
    why: str
    for_path: str  # the changed file that it serves

    @property
    def is_background(self) -> bool:
        """Whether it is only for orientation, so that a change to it calls for no new review."""
        return self.why.startswith(_BACKGROUND)


class ChunkView:
    """A changed file, or some of its hunks, as the graph sees it."""

    def __init__(self, graph: Graph, diff: FileDiff) -> None:
        self.graph = graph
        self.diff = diff
        self.path = diff.path
        self.added_lines = diff.added_lines
        self.source = graph.head.source(diff.path)
        self._old_source = graph.base.source(diff.old_path)

    def snippet(self, path: str, start: int, end: int, why: str) -> Snippet:
        return Snippet(path, max(start, 1), end, why, for_path=self.path)

    def snippet_of(self, symbol: Symbol, why: str) -> Snippet:
        return self.snippet(symbol.path, symbol.start, symbol.end, why)

    @cached_property
    def changes_by_function(self) -> dict[Symbol | None, list[int]]:
        """The head's changed lines, by the function that contains them, or under None if none does."""
        by_function: dict[Symbol | None, list[int]] = {}
        for line in self._changed_lines():
            function = self.source.function_at(line) if self.source else None
            by_function.setdefault(function, []).append(line)
        return by_function

    def _changed_lines(self) -> Iterator[int]:
        """The head's line for each changed row that is not blank. A removal counts as the line before it."""
        for hunk in self.diff.hunks:
            line = next((row.new for row in hunk if row.new), 0)
            for row in hunk:
                line = row.new or line
                if line and row.kind != " " and row.text.strip():
                    yield line

    @cached_property
    def edits(self) -> list[Edit]:
        """Those of the file's edits that are in this chunk."""
        removed_lines = self.diff.removed_lines

        def is_in_chunk(edit: Edit) -> bool:
            if not removed_lines.isdisjoint(edit.old.lines):
                return True
            return edit.new is not None and not self.added_lines.isdisjoint(edit.new.lines)

        return [edit for edit in self.graph.edits_of(self.path) if is_in_chunk(edit)]

    @cached_property
    def uses(self) -> list[Use]:
        """The names that the added lines use, and then those that only the removed lines called."""
        return _one_per_name([*self._ranked_uses_on(self.added_lines), *self._removed_calls()])

    @cached_property
    def nearby_uses(self) -> list[Use]:
        """The names that the changed functions use on their other lines, close to the change."""
        nearby: set[int] = set()
        for function, lines in self.changes_by_function.items():
            if not function:
                continue
            for line in lines:
                start = max(line - _NEARBY_LINES, function.start)
                end = min(line + _NEARBY_LINES, function.end)
                nearby.update(range(start, end + 1))
        return self._ranked_uses_on(nearby - self.added_lines)

    def _removed_calls(self) -> Iterator[Use]:
        """The calls on removed lines, placed at the first change so that they resolve in the head."""
        if not self._old_source:
            return
        first_change = min((lines[0] for lines in self.changes_by_function.values()), default=1)
        for use in self._old_source.uses_on(sorted(self.diff.removed_lines)[:_MAX_LINES_READ]):
            if use.arguments:
                yield use._replace(path=self.path, line=first_change)

    def _ranked_uses_on(self, lines: set[int]) -> list[Use]:
        """The names read on these lines: calls, types and constants first, and of those the new ones."""
        if not self.source:
            return []

        def rank(use: Use) -> tuple[bool, bool, bool]:
            is_variable = not use.arguments and not use.name[0].isupper()
            return is_variable, self._was_familiar(use.name), not use.arguments

        uses = self.source.uses_on(sorted(lines)[:_MAX_LINES_READ])
        return sorted(_one_per_name(use for use in uses if use.role == "reads"), key=rank)

    def _was_familiar(self, name: str) -> bool:
        """Whether the file already had a name several times before the change."""
        return self._old_source is not None and self._old_source.content.count(name.encode()) > 2


def _one_per_name(uses: Iterable[Use]) -> list[Use]:
    first_uses: dict[tuple[str, str], Use] = {}
    for use in uses:
        first_uses.setdefault((use.qualifier, use.name), use)
    return list(first_uses.values())


def interleave(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yield the first item of each group, then the second of each, and so on."""
    for items in zip_longest(*groups):
        yield from (item for item in items if item is not None)
