"""Questions that take several steps through the graph. Every walk is bounded."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from reviewers.git.snapshot import SearchHit
from reviewers.graph.facts import Symbol
from reviewers.graph.graph import Graph
from reviewers.graph.languages import LANGUAGES, endings_of
from reviewers.graph.layout import module_word, nearest_first

_ENDINGS = tuple(extension for language in LANGUAGES for extension in language.extensions)
_MAX_FILES, _MAX_BRANCHES, _MAX_EXPANDED, _MAX_CHAIN = 15, 20, 12, 6


class Step(NamedTuple):
    path: str
    line: int
    symbol: Symbol | None  # where the step leads; none for code outside any function
    sure: bool
    depth: int = 0


Neighbours = Callable[[Graph, Sequence[Symbol]], dict[Symbol, list[Step]]]


def _parts(title: str) -> tuple[str, str]:
    *_, owner, name = ["", "", *re.findall(r"[\w$]+[?!]?", title[:200])]
    return owner, name


def find_symbols(graph: Graph, title: str, path: str = "") -> list[Symbol]:
    """Definitions of `name` or `Type.name`, those in and near the change first."""
    owner, name = _parts(title)
    graph.words.expect([name], _ENDINGS)
    for declared in (True, False):
        paths = [path] if path else _near_change(graph, graph.words.find(name, _ENDINGS, declared=declared))
        paths.sort(key=lambda path: bool(owner) and owner not in path)
        symbols = [symbol for source in graph.sources(paths, _MAX_FILES) for symbol in source.named(name)]
        if symbols:
            owned = [symbol for symbol in symbols if symbol.owner == owner and owner]
            return sorted(owned or symbols, key=lambda symbol: (symbol.local, not symbol.has_body))
    return []


def mentions(graph: Graph, title: str) -> Iterator[SearchHit]:
    """Plain word search, for names that no parsed file defines."""
    name = _parts(title)[1]
    matches = graph.change.head.search(name, word=True) if name else []
    rank = {path: index for index, path in enumerate(_near_change(graph, matches))}
    return iter(sorted(matches, key=lambda match: rank[match.path]))


def _near_change(graph: Graph, matches: list[SearchHit]) -> list[str]:
    changed = graph.change.by_path
    paths = nearest_first({match.path for match in matches}, next(iter(changed), ""))
    return sorted(paths, key=lambda path: path not in changed)


def callers(graph: Graph, symbols: Sequence[Symbol]) -> dict[Symbol, list[Step]]:
    def steps(symbol: Symbol) -> Iterator[Step]:
        for use, sure in graph.references(symbol, _MAX_FILES):
            source = graph.head.source(use.path)
            yield Step(use.path, use.line, source.function_at(use.line) if source else None, sure)

    graph.words.expect((s.called_as for s in symbols), endings_of(s.path for s in symbols))
    return {symbol: list(islice(dict.fromkeys(steps(symbol)), _MAX_BRANCHES)) for symbol in symbols}


def callees(graph: Graph, symbols: Sequence[Symbol]) -> dict[Symbol, list[Step]]:
    calls = [
        (symbol, source, use)
        for symbol in symbols
        for source in graph.sources([symbol.path], 1)
        for use in islice((u for u in source.uses_on(range(symbol.line, symbol.end + 1)) if u.arguments), 100)
    ]
    graph.words.expect((use.name for *_, use in calls), endings_of(s.path for s in symbols), declared=True)
    steps: dict[Symbol, list[Step]] = {symbol: [] for symbol in symbols}
    for symbol, source, use in calls:
        for callee, sure in graph.definitions(source, use)[:2]:
            steps[symbol].append(Step(callee.path, callee.line, callee, sure))
    return {
        s: sorted(dict.fromkeys(found), key=lambda step: not step.sure)[:_MAX_BRANCHES]
        for s, found in steps.items()
    }


def _explore(
    graph: Graph, root: Symbol, neighbours: Neighbours, depth: int
) -> Iterator[dict[Symbol, list[Step]]]:
    """Breadth first, so that one search serves a whole level. Yields what is known after each."""
    known: dict[Symbol, list[Step]] = {}
    level = [root]
    for _ in range(depth):
        known |= neighbours(graph, level)
        yield known
        reached = dict.fromkeys(step.symbol for symbol in level for step in known[symbol])
        level = [symbol for symbol in reached if symbol and symbol not in known][:_MAX_EXPANDED]


def spread(graph: Graph, root: Symbol, neighbours: Neighbours, depth: int) -> Iterator[Step]:
    """Steps in the order of an indented tree. Past a match by name, nothing is sure."""
    *_, known = _explore(graph, root, neighbours, depth)

    def below(symbol: Symbol, level: int, sure: bool) -> Iterator[Step]:
        for step in known.pop(symbol, [])[: _MAX_BRANCHES // (1 + 3 * level)]:
            yield step._replace(depth=level, sure=sure and step.sure)
            if step.symbol and level + 1 < depth:
                yield from below(step.symbol, level + 1, sure and step.sure)

    return below(root, 0, True)


def chain(graph: Graph, start: Symbol, goals: Sequence[Symbol]) -> list[Step]:
    """The call sites that lead from `start` to a goal, sought backwards: callers branch less than callees."""
    for goal in goals:
        onward: dict[Symbol, Step] = {}
        following: dict[Symbol, Symbol] = {}
        for known in _explore(graph, goal, callers, _MAX_CHAIN):
            for callee, steps in known.items():
                for step in steps:
                    if step.symbol and step.symbol != goal and step.symbol not in onward:
                        onward[step.symbol], following[step.symbol] = step, callee
            if start in onward:
                path = [start]
                while path[-1] != goal:
                    path.append(following[path[-1]])
                return [onward[symbol]._replace(depth=depth) for depth, symbol in enumerate(path[:-1])]
    return []


def dependents(graph: Graph, path: str) -> Iterator[SearchHit]:
    for source in graph.sources(graph.mentioning(module_word(path), path), 4 * _MAX_FILES):
        lines = (item.start for item in source.imports if path in graph.head.files_of(source, item))
        if source.path != path:
            yield from (SearchHit(source.path, line) for line in islice(lines, 1))
