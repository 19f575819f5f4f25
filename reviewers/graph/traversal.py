"""The searches behind the graph tools: symbols by name, call trees, call chains and importers.

Every walk is bounded.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from reviewers.git.snapshot import SearchHit
from reviewers.graph.file_index import module_word, nearest_first
from reviewers.graph.graph import Graph
from reviewers.graph.languages import LANGUAGES, extensions_to_search
from reviewers.graph.symbols import Symbol, Use
from reviewers.graph.syntax.source import SourceFile

_ALL_EXTENSIONS = tuple(extension for language in LANGUAGES for extension in language.extensions)
_MAX_FILES = 15  # parsed for one symbol
_MAX_IMPORTER_FILES = 60
_MAX_CALLS_READ = 100  # in one function
_MAX_DEFINITIONS_PER_CALL = 2
_MAX_BRANCHES = 20  # steps from one symbol
_MAX_SYMBOLS_PER_LEVEL = 12
_MAX_CHAIN_LENGTH = 6


class CallStep(NamedTuple):
    """One edge of the call graph: to a caller's call site, or to a callee's definition."""

    path: str
    line: int
    symbol: Symbol | None  # where the step leads; None for code outside any function
    sure: bool
    depth: int = 0


StepsBySymbol = dict[Symbol, list[CallStep]]
Direction = Callable[[Graph, Sequence[Symbol]], StepsBySymbol]  # `callers` or `callees`


class _CallInSymbol(NamedTuple):
    caller: Symbol
    source: SourceFile
    use: Use


class _CallTowardsGoal(NamedTuple):
    site: CallStep
    callee: Symbol


def find_symbols(graph: Graph, title: str, path: str = "") -> list[Symbol]:
    """Find the definitions of `name` or `Type.name`, those in and near the change first."""
    owner, name = _split_title(title)
    graph.words.expect([name], _ALL_EXTENSIONS)
    for declared in (True, False):  # the files that seem to declare it; failing that, any that mention it
        if path:
            paths = [path]
        else:
            paths = _files_near_change(graph, graph.words.find(name, _ALL_EXTENSIONS, declared=declared))
        paths.sort(key=lambda candidate: owner not in candidate)
        symbols = [symbol for source in graph.sources(paths, _MAX_FILES) for symbol in source.named(name)]
        if symbols:
            members = [symbol for symbol in symbols if owner and symbol.owner == owner]
            return sorted(members or symbols, key=lambda symbol: (symbol.local, not symbol.has_body))
    return []


def find_mentions(graph: Graph, title: str) -> list[SearchHit]:
    """Search every file for a plain word, for names that no parsed file defines."""
    _, name = _split_title(title)
    hits = graph.change.head.search(name, word=True) if name else []
    rank = {path: index for index, path in enumerate(_files_near_change(graph, hits))}
    return sorted(hits, key=lambda hit: rank[hit.path])


def _split_title(title: str) -> tuple[str, str]:
    """Split `a.Type.name` into its owner and its name. Either may be empty."""
    words = re.findall(r"[\w$]+[?!]?", title[:200])
    name = words.pop() if words else ""
    owner = words.pop() if words else ""
    return owner, name


def _files_near_change(graph: Graph, hits: list[SearchHit]) -> list[str]:
    """The files of these hits: the changed ones, and then the others by their distance from the change."""
    changed = graph.change.by_path
    first_changed = next(iter(changed), "")
    paths = nearest_first({hit.path for hit in hits}, first_changed)
    return sorted(paths, key=lambda path: path not in changed)


def callers(graph: Graph, symbols: Sequence[Symbol]) -> StepsBySymbol:
    """Find the places that use each symbol."""
    extensions = extensions_to_search(symbol.path for symbol in symbols)
    graph.words.expect((symbol.called_as for symbol in symbols), extensions)
    return {symbol: _distinct(_steps_to_callers(graph, symbol))[:_MAX_BRANCHES] for symbol in symbols}


def _steps_to_callers(graph: Graph, symbol: Symbol) -> Iterator[CallStep]:
    for use, sure in graph.references(symbol, _MAX_FILES):
        source = graph.head.source(use.path)
        caller = source.function_at(use.line) if source else None
        yield CallStep(use.path, use.line, caller, sure)


def callees(graph: Graph, symbols: Sequence[Symbol]) -> StepsBySymbol:
    """Find the definitions that each symbol calls, the sure ones first."""
    calls = [call for symbol in symbols for call in _calls_in(graph, symbol)]
    extensions = extensions_to_search(symbol.path for symbol in symbols)
    graph.words.expect((call.use.name for call in calls), extensions, declared=True)

    found: StepsBySymbol = {symbol: [] for symbol in symbols}
    for call in calls:
        for callee, sure in graph.definitions(call.source, call.use)[:_MAX_DEFINITIONS_PER_CALL]:
            found[call.caller].append(CallStep(callee.path, callee.line, callee, sure))
    return {
        symbol: sorted(_distinct(steps), key=lambda step: not step.sure)[:_MAX_BRANCHES]
        for symbol, steps in found.items()
    }


def _calls_in(graph: Graph, symbol: Symbol) -> Iterator[_CallInSymbol]:
    for source in graph.sources([symbol.path], limit=1):
        uses = source.uses_on(range(symbol.line, symbol.end + 1))
        calls = (_CallInSymbol(symbol, source, use) for use in uses if use.arguments)
        yield from islice(calls, _MAX_CALLS_READ)


def _distinct(steps: Iterable[CallStep]) -> list[CallStep]:
    return list(dict.fromkeys(steps))


def _explore(graph: Graph, root: Symbol, direction: Direction, depth: int) -> Iterator[StepsBySymbol]:
    """Walk breadth first, so that one search serves a whole level. Yields all that is known after each."""
    known: StepsBySymbol = {}
    level = [root]
    for _ in range(depth):
        known |= direction(graph, level)
        yield known
        reached = dict.fromkeys(step.symbol for symbol in level for step in known[symbol])
        level = [symbol for symbol in reached if symbol and symbol not in known][:_MAX_SYMBOLS_PER_LEVEL]


def call_tree(graph: Graph, root: Symbol, direction: Direction, depth: int) -> Iterator[CallStep]:
    """List a symbol's callers or callees as an indented tree. Below a match by name, nothing is sure."""
    *_, unlisted = _explore(graph, root, direction, depth)

    def list_subtree(symbol: Symbol, level: int, *, sure_so_far: bool) -> Iterator[CallStep]:
        max_branches = _MAX_BRANCHES // (1 + 3 * level)  # fewer, the deeper we are
        for step in unlisted.pop(symbol, [])[:max_branches]:
            sure = sure_so_far and step.sure
            yield step._replace(depth=level, sure=sure)
            if step.symbol and level + 1 < depth:
                yield from list_subtree(step.symbol, level + 1, sure_so_far=sure)

    return list_subtree(root, level=0, sure_so_far=True)


def call_chain(graph: Graph, start: Symbol, goals: Sequence[Symbol]) -> list[CallStep]:
    """Find the call sites that lead from `start` to the first goal that it reaches."""
    for goal in goals:
        if steps := _chain_to(graph, start, goal):
            return steps
    return []


def _chain_to(graph: Graph, start: Symbol, goal: Symbol) -> list[CallStep]:
    """Search backwards from the goal, since callers branch less than callees."""
    next_calls: dict[Symbol, _CallTowardsGoal] = {}  # by caller
    for known in _explore(graph, goal, callers, _MAX_CHAIN_LENGTH):
        for callee, steps in known.items():
            for step in steps:
                if step.symbol and step.symbol != goal:
                    next_calls.setdefault(step.symbol, _CallTowardsGoal(step, callee))
        if start in next_calls:
            break
    else:
        return []

    sites: list[CallStep] = []
    symbol = start
    while symbol != goal:
        site, symbol = next_calls[symbol]
        sites.append(site._replace(depth=len(sites)))
    return sites


def find_importers(graph: Graph, path: str) -> Iterator[SearchHit]:
    """Find the files that import this one, each with its first line that does."""
    for source in graph.sources(graph.mentioning(module_word(path), path), _MAX_IMPORTER_FILES):
        if source.path == path:
            continue
        for item in source.imports:
            if path in graph.head.files_of(source, item):
                yield SearchHit(source.path, item.start)
                break
