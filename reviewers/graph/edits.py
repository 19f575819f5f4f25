"""What a change does to each definition."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reviewers.base.text import squeeze
from reviewers.git.diff import FileDiff
from reviewers.graph.facts import Symbol
from reviewers.graph.source import SourceFile

_RENAME_LIKENESS = 0.7
_MAX_RENAME_PAIRS = 2500


@dataclass(frozen=True)
class Edit:
    """A definition that the base had, and that the change touches."""

    file: FileDiff
    old: Symbol
    new: Symbol | None  # under another name if it was renamed

    @property
    def vanished(self) -> bool:
        return not self.new or self.new.name != self.old.name

    @property
    def sought(self) -> Symbol:
        """The version whose users are at risk."""
        return self.new if self.new and not self.vanished else self.old


class Loss(NamedTuple):
    """A top-level name that a file no longer defines, imports or exports."""

    file: FileDiff
    name: str
    line: int  # in the base


def losses_in(file: FileDiff, before: SourceFile, after: SourceFile | None) -> Iterator[Loss]:
    kept = {(name, after.exports(line)) for name, line in _bindings(after)} if after else set()
    lost: dict[str, int] = {}
    for name, line in _bindings(before):
        if (name, True) not in kept and (name, before.exports(line)) not in kept:
            lost.setdefault(name, line)
    return (Loss(file, name, line) for name, line in lost.items())


def _bindings(source: SourceFile) -> Iterator[tuple[str, int]]:
    yield from ((symbol.name, symbol.line) for symbol in source.symbols if symbol.is_top_level)
    yield from ((item.alias, source.line_of(item)) for item in source.imports if item.name and item.alias)


def edits_in(file: FileDiff, before: SourceFile, after: SourceFile | None) -> Iterator[Edit]:
    olds, news = _by_title(before), _by_title(after)
    fresh = [symbols[0] for title, symbols in news.items() if title not in olds]
    gone = [symbols[0] for title, symbols in olds.items() if title not in news]
    comparable = after and len(fresh) * len(gone) <= _MAX_RENAME_PAIRS
    texts = {new: _words(after, new) for new in fresh} if after and comparable else {}
    for old in gone:
        yield Edit(file, old, _renamed(old, _words(before, old), texts))
    for title, symbols in olds.items():
        if after and title in news:
            yield from _modified(file, before, after, symbols, news[title])


def _modified(
    file: FileDiff, before: SourceFile, after: SourceFile, olds: list[Symbol], news: list[Symbol]
) -> Iterator[Edit]:
    """Overloads pair up by their headers, and the rest in order."""
    unpaired = {squeeze(after.header(new)): new for new in news}
    paired = {old: unpaired.pop(squeeze(before.header(old)), None) for old in olds}
    rest = iter(unpaired.values())
    for old, same in paired.items():
        new = same or next(rest, None)
        if new and (not same or before.body(old) != after.body(new)):
            yield Edit(file, old, new)


def _by_title(source: SourceFile | None) -> dict[str, list[Symbol]]:
    symbols = defaultdict(list)
    for symbol in source.symbols if source else ():
        if not symbol.local and symbol.name:
            symbols[symbol.title].append(symbol)
    return symbols


def _words(source: SourceFile, symbol: Symbol) -> set[str]:
    return set(re.findall(r"\w+", f"{source.header(symbol)} {source.body(symbol)}")) - {symbol.name}


def _renamed(old: Symbol, words: set[str], fresh: dict[Symbol, set[str]]) -> Symbol | None:
    def likeness(new: Symbol) -> float:
        return len(words & fresh[new]) / (len(words | fresh[new]) or 1)

    kin = (new for new in fresh if (new.kind, new.owner) == (old.kind, old.owner))
    best = max(kin, key=likeness, default=None)
    return best if best and likeness(best) >= _RENAME_LIKENESS else None
