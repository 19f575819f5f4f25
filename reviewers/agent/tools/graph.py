"""Tools that follow symbols through the whole repository."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import Tool, ToolError
from reviewers.base.filetypes import is_test
from reviewers.base.text import count, numbered, printable, shorten
from reviewers.graph.facts import Symbol, caveat
from reviewers.graph.source import SourceFile
from reviewers.graph.walks import Step, callees, callers, chain, dependents, find_symbols, mentions, spread

_MAX_ROWS, _MAX_CODE_LINES, _MAX_NAMESAKES, _MAX_FILES = 40, 150, 3, 25


def _row(state: AgentState, path: str, line: int, note: str = "") -> str:
    state.allow([path])
    code = "".join(state.change.head.lines(path)[line - 1 : line]).strip()
    return f"{printable(path)}:{line}{note}: {shorten(code, 160)}"


def _listing(rows: Iterable[str], empty: str, limit: int = _MAX_ROWS) -> str:
    shown = list(islice(rows, limit + 1))
    return "\n".join([*shown[:limit], *["… and more"] * (len(shown) > limit)]) or empty


def _step_row(state: AgentState, step: Step) -> str:
    name = f" {step.symbol.title}" if step.symbol else ""
    return "  " * step.depth + _row(state, step.path, step.line, name + caveat(step.sure))


def _symbols(state: AgentState, name: str, path: str = "") -> list[Symbol]:
    if found := find_symbols(state.graph, name, state.locate(path) if path else ""):
        return found[:_MAX_NAMESAKES]
    raise ToolError(f"No definition of {shorten(printable(name), 80)} was found. Try find_references.")


def _source(state: AgentState, given: str) -> SourceFile:
    for source in state.graph.sources([state.locate(given)], 1):
        state.allow([source.path])
        return source
    raise ToolError("That is not a source file that can be parsed. Read or search it instead.")


class _AboutSymbol(Tool):
    name: str

    def _trace(self, state: AgentState, walk: Callable[[Symbol], Iterable[Step]], empty: str) -> str:
        steps = (step for symbol in _symbols(state, self.name) for step in walk(symbol))
        return _listing((_step_row(state, step) for step in steps), empty)


class ListSymbols(Tool):
    """Outline a file."""

    path: str

    def run(self, state: AgentState) -> str:
        symbols = (symbol for symbol in _source(state, self.path).symbols if not symbol.local)
        lines = state.change.head.lines(state.locate(self.path))
        rows = (f"{s.start}-{s.end} {shorten(lines[s.line - 1].rstrip(), 120)}" for s in symbols)
        return _listing(rows, "It defines nothing.", _MAX_CODE_LINES)


class ReadSymbol(_AboutSymbol):
    """Code of `name` or `Type.name`."""

    path: str = ""

    def run(self, state: AgentState) -> str:
        symbols = _symbols(state, self.name, self.path)
        state.allow(symbol.path for symbol in symbols)
        return "\n".join(self._code(state, symbol, _MAX_CODE_LINES // len(symbols)) for symbol in symbols)

    @staticmethod
    def _code(state: AgentState, symbol: Symbol, limit: int) -> str:
        lines = state.change.head.lines(symbol.path)[symbol.start - 1 : symbol.end]
        rest = f"\n… to line {symbol.end}" if len(lines) > limit else ""
        return f"### {printable(symbol.path)}\n{numbered(lines[:limit], symbol.start)}{rest}"


class FindReferences(_AboutSymbol):
    """Uses."""

    def run(self, state: AgentState) -> str:
        symbols = find_symbols(state.graph, self.name)[:_MAX_NAMESAKES]
        references = [found for symbol in symbols for found in state.graph.references(symbol, _MAX_FILES)]
        places: dict[tuple[str, int], bool] = {}
        for use, sure in sorted(references, key=lambda reference: not reference.sure):
            places.setdefault((use.path, use.line), sure)
        places = places or dict.fromkeys(islice(mentions(state.graph, self.name), _MAX_ROWS + 1), False)
        return _listing((_row(state, *place, caveat(sure)) for place, sure in places.items()), "No uses.")


class TraceCallers(_AboutSymbol):
    """Two levels."""

    def run(self, state: AgentState) -> str:
        return self._trace(state, lambda symbol: spread(state.graph, symbol, callers, 2), "No callers.")


class TraceCallees(_AboutSymbol):
    """Two levels."""

    def run(self, state: AgentState) -> str:
        empty = "It calls nothing that the repository defines."
        return self._trace(state, lambda symbol: spread(state.graph, symbol, callees, 2), empty)


class TraceChain(_AboutSymbol):
    """Call path."""

    to: str

    def run(self, state: AgentState) -> str:
        goals = _symbols(state, self.to)
        empty = "No chain was found within a few calls; one through dynamic dispatch may exist."
        return self._trace(state, lambda symbol: chain(state.graph, symbol, goals), empty)


class BlastRadius(_AboutSymbol):
    """Affected files and tests."""

    def run(self, state: AgentState) -> str:
        by_file: dict[str, list[Step]] = {}
        for symbol in _symbols(state, self.name):
            for step in spread(state.graph, symbol, callers, 3):
                by_file.setdefault(step.path, []).append(step)
        groups = (sorted(steps, key=lambda step: step.depth) for steps in by_file.values())
        ranked = sorted(groups, key=lambda steps: (steps[0].depth, is_test(steps[0].path)))
        return _listing((self._summary(state, steps) for steps in ranked), "Nothing uses it.")

    @staticmethod
    def _summary(state: AgentState, steps: list[Step]) -> str:
        first = steps[0]
        kind = ("indirect" if first.depth else "direct") + (", test" if is_test(first.path) else "")
        return _row(
            state, first.path, first.line, f" ({kind}, {count(len(steps), 'use')}){caveat(first.sure)}"
        )


class FileDependencies(Tool):
    """Imports and importers."""

    path: str

    def run(self, state: AgentState) -> str:
        source = _source(state, self.path)
        importers = (_row(state, path, line) for path, line in dependents(state.graph, source.path))
        imported = _listing(self._imported(state, source), "nothing")
        return f"Imports:\n{imported}\nImported by:\n{_listing(importers, 'nothing')}"

    @staticmethod
    def _imported(state: AgentState, source: SourceFile) -> Iterator[str]:
        by_line: dict[int, list[str]] = {}
        for item in source.imports:
            files = filter(state.graph.may_show, state.graph.head.files_of(source, item))
            by_line.setdefault(item.start, []).extend(path for path in files if path != source.path)
        for line, paths in by_line.items():
            named = list(dict.fromkeys(paths))[:_MAX_NAMESAKES]
            state.allow(named)
            yield f"{_row(state, source.path, line)} -> {', '.join(map(printable, named)) or 'external'}"


GRAPH_TOOLS: tuple[type[Tool], ...] = (
    ListSymbols,
    ReadSymbol,
    FindReferences,
    TraceCallers,
    TraceCallees,
    TraceChain,
    BlastRadius,
    FileDependencies,
)
