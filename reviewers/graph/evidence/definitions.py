"""Evidence from the code that the change depends on."""

import re
from collections.abc import Iterator
from itertools import islice

from reviewers.graph.evidence.piece import Piece, Snippet
from reviewers.graph.facts import CONSTRUCTORS, EXPRESSION, Definition, Symbol, Use, caveat
from reviewers.graph.graph import Graph
from reviewers.graph.languages import endings_of
from reviewers.graph.likelihood import likely_definitions
from reviewers.graph.source import SourceFile

_FUNCTION_LINES, _TYPE_LINES = 60, 35
_MAX_NAMES, _MAX_BY_NAME = 120, 30


def definitions(piece: Piece, uses: list[Use], *, by_name: bool = True) -> Iterator[Snippet]:
    """What the diff itself defines is no news."""
    if not piece.source:
        return
    offered = set(piece.spots)
    for use, (symbol, sure) in _defined(piece.graph, piece.source, uses, by_name):
        is_new = symbol.path == piece.path and {symbol.start, symbol.end} <= piece.added
        if symbol not in offered and not is_new and piece.graph.may_show(symbol.path):
            offered.add(symbol)
            yield from _excerpt(piece, symbol, use, f"definition of {symbol.title}{caveat(sure)}")


def _defined(
    graph: Graph, source: SourceFile, uses: list[Use], by_name: bool
) -> Iterator[tuple[Use, Definition]]:
    """Those that scopes settle come first."""
    unsettled = []
    for use in uses[:_MAX_NAMES]:
        resolved = graph.head.resolve(source, use)
        if (
            resolved is None
            and by_name
            and len(use.name) > 2
            and (use.qualifier or use.arguments or use.name[0].isupper())
        ):
            unsettled.append(use)
        for symbol in sorted(resolved or (), key=lambda symbol: not symbol.has_body)[:2]:
            yield use, Definition(symbol, True)
    graph.words.expect(
        (use.name for use in unsettled[:_MAX_BY_NAME]), endings_of([source.path]), declared=True
    )
    for use in unsettled[:_MAX_BY_NAME]:
        others = (
            d for d in likely_definitions(graph, source, use) if d.symbol not in source.around(use.line)
        )
        yield from ((use, d) for d in sorted(others, key=lambda d: not d.symbol.has_body)[:1])


def overridden(piece: Piece) -> Iterator[Snippet]:
    """A changed method's namesake in a type that its own type extends: the contract that it must keep."""
    if not (source := piece.source):
        return
    for method in islice((function for function in piece.spots if function and function.owner), 4):
        headers = " ".join(
            source.header(owner) for owner in source.named(method.owner) if owner.kind == "type"
        )
        bases = set(re.findall(r"\b[A-Z]\w+", headers)) - {method.owner}
        if bases:
            use = Use(piece.path, method.name, method.line, "reads", EXPRESSION)
            inherited = (
                symbol for symbol, _ in piece.graph.definitions(source, use) if symbol.owner in bases
            )
            for symbol in islice(inherited, 1):
                yield from _excerpt(piece, symbol, use, f"overridden {symbol.title}{caveat(False)}")


def _excerpt(piece: Piece, symbol: Symbol, use: Use, why: str) -> Iterator[Snippet]:
    limit = _FUNCTION_LINES if symbol.kind == "function" else _TYPE_LINES
    if len(symbol.lines) <= limit:
        yield piece.whole(symbol, why)
        return
    home = piece.graph.head.source(symbol.path)
    methods = [s for s in home.symbols if s.owner == symbol.name and s.kind == "function"] if home else []
    if not methods or not symbol.holds(methods[0].line):
        yield piece.snippet(symbol.path, symbol.start, symbol.start + limit * 2 // 3, f"start of the {why}")
    elif use.arguments:  # of a large class, only how it is made
        for maker in [s for s in methods if s.name in CONSTRUCTORS or s.name == symbol.name][:1]:
            yield from _excerpt(piece, maker, use, why)
