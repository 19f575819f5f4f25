"""Evidence from the code that the change depends on."""

import re
from collections.abc import Iterator
from itertools import islice

from reviewers.graph.evidence.chunk import ChunkView, Snippet
from reviewers.graph.graph import Graph
from reviewers.graph.languages import family_extensions
from reviewers.graph.likely_matches import likely_definitions
from reviewers.graph.symbols import CONSTRUCTORS, EXPRESSION, Definition, Symbol, Use, name_only_note
from reviewers.graph.syntax.source import SourceFile

# A longer definition is not shown whole.
_MAX_FUNCTION_LINES = 60
_MAX_TYPE_LINES = 35

_MAX_NAMES = 120
_MAX_MATCHED_BY_NAME = 30
_MAX_DEFINITIONS_PER_NAME = 2
_MAX_OVERRIDING_METHODS = 4


def definitions_of(chunk: ChunkView, uses: list[Use], *, match_by_name: bool = True) -> Iterator[Snippet]:
    """Show the definitions of these names, apart from those that the diff itself adds or changes."""
    if not chunk.source:
        return
    seen = set(chunk.changes_by_function)
    found = _find_definitions(chunk.graph, chunk.source, uses, match_by_name=match_by_name)
    for use, (symbol, sure) in found:
        is_new = symbol.path == chunk.path and {symbol.start, symbol.end} <= chunk.added_lines
        if symbol not in seen and not is_new and chunk.graph.may_show(symbol.path):
            seen.add(symbol)
            yield from _excerpt(chunk, symbol, use, f"definition of {symbol.title}{name_only_note(sure)}")


def _find_definitions(
    graph: Graph, source: SourceFile, uses: list[Use], *, match_by_name: bool
) -> Iterator[tuple[Use, Definition]]:
    """Pair uses with definitions: first those that scopes settle, and then those matched by name."""
    unresolved = []
    for use in uses[:_MAX_NAMES]:
        resolved = graph.head.resolve(source, use)
        if resolved is not None:
            with_bodies_first = sorted(resolved, key=lambda symbol: not symbol.has_body)
            for symbol in with_bodies_first[:_MAX_DEFINITIONS_PER_NAME]:
                yield use, Definition(symbol, sure=True)
        elif match_by_name and _is_worth_searching(use):
            unresolved.append(use)

    unresolved = unresolved[:_MAX_MATCHED_BY_NAME]
    graph.words.expect((use.name for use in unresolved), family_extensions(source.path), declared=True)
    for use in unresolved:
        enclosing = source.symbols_at(use.line)
        matches = [match for match in likely_definitions(graph, source, use) if match.symbol not in enclosing]
        if matches:
            yield use, min(matches, key=lambda match: not match.symbol.has_body)


def _is_worth_searching(use: Use) -> bool:
    """Whether a name looks like a member, a call or a type, and not like a plain variable."""
    return len(use.name) > 2 and bool(use.qualifier or use.arguments or use.name[0].isupper())


def overridden_methods(chunk: ChunkView) -> Iterator[Snippet]:
    """Show the base types' versions of the changed methods: the contracts that they must keep."""
    source = chunk.source
    if not source:
        return
    methods = (function for function in chunk.changes_by_function if function and function.owner)
    for method in islice(methods, _MAX_OVERRIDING_METHODS):
        bases = _base_type_names(source, method.owner)
        if not bases:
            continue
        # Look it up as if it were called on an unknown object, so that it matches by name.
        use = Use(chunk.path, method.name, method.line, role="reads", qualifier=EXPRESSION)
        for symbol, _ in chunk.graph.definitions(source, use):
            if symbol.owner in bases:
                why = f"overridden {symbol.title}{name_only_note(sure=False)}"
                yield from _excerpt(chunk, symbol, use, why)
                break


def _base_type_names(source: SourceFile, type_name: str) -> set[str]:
    """The other capitalised words in a type's header."""
    headers = " ".join(source.header(symbol) for symbol in source.named(type_name) if symbol.kind == "type")
    return set(re.findall(r"\b[A-Z]\w+", headers)) - {type_name}


def _excerpt(chunk: ChunkView, symbol: Symbol, use: Use, why: str) -> Iterator[Snippet]:
    """Show a short definition whole, a long one's start, and of a large class only how it is made."""
    max_lines = _MAX_FUNCTION_LINES if symbol.kind == "function" else _MAX_TYPE_LINES
    if len(symbol.lines) <= max_lines:
        yield chunk.snippet_of(symbol, why)
        return
    methods = _methods_of(chunk.graph, symbol)
    if not methods or not symbol.contains(methods[0].line):
        end = symbol.start + max_lines * 2 // 3
        yield chunk.snippet(symbol.path, symbol.start, end, f"start of the {why}")
    elif use.arguments:
        constructors = [method for method in methods if method.name in (*CONSTRUCTORS, symbol.name)]
        if constructors:
            yield from _excerpt(chunk, constructors[0], use, why)


def _methods_of(graph: Graph, owner: Symbol) -> list[Symbol]:
    source = graph.head.source(owner.path)
    if not source:
        return []
    return [symbol for symbol in source.symbols if symbol.owner == owner.name and symbol.kind == "function"]
