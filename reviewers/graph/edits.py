"""Comparing the base's definitions with the head's: what a change edits, renames and takes away."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reviewers.base.text import remove_whitespace
from reviewers.change.change import Change
from reviewers.change.exemptions import GENERATED, MOVED
from reviewers.git.diff import FileDiff
from reviewers.graph.languages import language_of
from reviewers.graph.lookup.scopes import Scopes
from reviewers.graph.symbols import Symbol
from reviewers.graph.syntax.source import SourceFile

_RENAME_SIMILARITY = 0.7  # the share of its words that a renamed definition keeps
_MAX_RENAME_PAIRS = 2500


@dataclass(frozen=True)
class Edit:
    """A definition that the base had, and that the change touches."""

    file: FileDiff
    old: Symbol
    new: Symbol | None  # None if it was removed; under another name if it was renamed

    @property
    def vanished(self) -> bool:
        """Whether it was removed or renamed."""
        return not self.new or self.new.name != self.old.name

    @property
    def at_risk(self) -> Symbol:
        """The version whose users are at risk: the old one if its name is gone, else the new."""
        return self.new if self.new and not self.vanished else self.old


class LostName(NamedTuple):
    """A top-level name that a file no longer defines, imports or exports."""

    file: FileDiff
    name: str
    line: int  # in the base


class Comparison(NamedTuple):
    """What a whole change does to the base's definitions."""

    edits: dict[str, list[Edit]]  # by path, for reviewable files
    losses: list[LostName]  # in generated files too: their users are as easily forgotten
    moved: list[FileDiff]  # source files that are removed or renamed


def compare(change: Change, base: Scopes, head: Scopes) -> Comparison:
    edits: dict[str, list[Edit]] = {}
    losses: list[LostName] = []
    for file in change.files:
        if not file.in_scope or file.skipped not in (None, GENERATED) or file.status == "added":
            continue
        before = base.source(file.old_path)
        after = head.source(file.path)
        if not before or (not after and file.status != "removed"):
            continue
        if file.reviewable:
            edits[file.path] = list(_find_edits(file, before, after))
        for loss in _find_losses(file, before, after):
            if base.lookup([file.old_path], loss.name):  # it led to a definition in the repository
                losses.append(loss)
    return Comparison(edits, losses, moved=[file for file in change.files if _is_moved_source(file)])


def _is_moved_source(file: FileDiff) -> bool:
    return (
        file.in_scope
        and file.status in ("removed", "renamed")
        and file.skipped in (None, MOVED)
        and language_of(file.old_path) is not None
    )


def _find_losses(file: FileDiff, before: SourceFile, after: SourceFile | None) -> list[LostName]:
    bound: set[str] = set()
    exported: set[str] = set()
    if after:
        for name, line in _top_level_bindings(after):
            bound.add(name)
            if after.exports(line):
                exported.add(name)

    lost: dict[str, int] = {}
    for name, line in _top_level_bindings(before):
        kept = exported if before.exports(line) else bound
        if name not in kept:
            lost.setdefault(name, line)
    return [LostName(file, name, line) for name, line in lost.items()]


def _top_level_bindings(source: SourceFile) -> Iterator[tuple[str, int]]:
    """Each name that a file defines or imports, with its line."""
    for symbol in source.symbols:
        if symbol.is_top_level:
            yield symbol.name, symbol.line
    for item in source.imports:
        if item.name and item.alias:
            yield item.alias, source.line_of(item)


def _find_edits(file: FileDiff, before: SourceFile, after: SourceFile | None) -> Iterator[Edit]:
    """The removed and renamed definitions, and then the modified ones."""
    old_symbols = _symbols_by_title(before)
    if not after:
        yield from (Edit(file, overloads[0], new=None) for overloads in old_symbols.values())
        return
    new_symbols = _symbols_by_title(after)

    added = [overloads[0] for title, overloads in new_symbols.items() if title not in old_symbols]
    gone = [overloads[0] for title, overloads in old_symbols.items() if title not in new_symbols]
    candidates: dict[Symbol, set[str]] = {}
    if len(added) * len(gone) <= _MAX_RENAME_PAIRS:
        candidates = {new: _words_in(after, new) for new in added}
    for old in gone:
        yield Edit(file, old, new=_find_renamed(old, _words_in(before, old), candidates))

    for title, overloads in old_symbols.items():
        if title in new_symbols:
            yield from _find_modified(file, before, after, overloads, new_symbols[title])


def _find_modified(
    file: FileDiff,
    before: SourceFile,
    after: SourceFile,
    old_overloads: list[Symbol],
    new_overloads: list[Symbol],
) -> Iterator[Edit]:
    """Compare the definitions of one name. Overloads pair up by their headers, and the rest in order."""
    unpaired = {remove_whitespace(after.header(new)): new for new in new_overloads}
    with_same_header = {
        old: unpaired.pop(remove_whitespace(before.header(old)), None) for old in old_overloads
    }
    leftovers = iter(unpaired.values())
    for old, new in with_same_header.items():
        if new:
            if before.body(old) != after.body(new):
                yield Edit(file, old, new)
        elif leftover := next(leftovers, None):
            yield Edit(file, old, leftover)


def _find_renamed(old: Symbol, old_words: set[str], candidates: dict[Symbol, set[str]]) -> Symbol | None:
    """The new definition that has most of the old one's words, if any has enough of them."""

    def similarity(new: Symbol) -> float:
        return len(old_words & candidates[new]) / (len(old_words | candidates[new]) or 1)

    comparable = (new for new in candidates if new.kind == old.kind and new.owner == old.owner)
    best = max(comparable, key=similarity, default=None)
    return best if best and similarity(best) >= _RENAME_SIMILARITY else None


def _symbols_by_title(source: SourceFile) -> dict[str, list[Symbol]]:
    by_title = defaultdict(list)
    for symbol in source.symbols:
        if not symbol.local and symbol.name:
            by_title[symbol.title].append(symbol)
    return by_title


def _words_in(source: SourceFile, symbol: Symbol) -> set[str]:
    """The words of a definition, apart from its own name."""
    text = f"{source.header(symbol)} {source.body(symbol)}"
    return set(re.findall(r"\w+", text)) - {symbol.name}
