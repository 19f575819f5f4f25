"""Evidence from the changed file itself."""

from collections.abc import Iterator
from itertools import islice

from reviewers.base.filetypes import is_prose
from reviewers.graph.evidence.chunk import (
    ALSO_USES,
    IMPORTS,
    NEAR_THE_CHANGE,
    REST_OF_FILE,
    ChunkView,
    Snippet,
    interleave,
)
from reviewers.graph.symbols import SELF, Symbol, Use
from reviewers.graph.syntax.source import SourceFile

# Lines on each side of a change.
_CLOSE = 12
_FAR = 40

_SHORT_FUNCTION_LINES = 40
_SMALL_FILE_LINES = 200
_MAX_IMPORT_LINES = 25
_MAX_IMPORTS = 5
_MAX_FIELDS = 4
_MAX_USES_PER_FIELD = 3
_ENCLOSES = "encloses the change"


def enclosing_functions(chunk: ChunkView, budget_lines: int) -> Iterator[Snippet]:
    """Show each changed function. Of one too long for its share, only its head and the changed parts."""
    if not chunk.source:
        return
    share = budget_lines // (len(chunk.changes_by_function) or 1)
    max_lines = max(share, _SHORT_FUNCTION_LINES)
    for function, lines in chunk.changes_by_function.items():
        if not function:
            continue
        if len(function.lines) <= max_lines:
            yield chunk.snippet_of(function, _ENCLOSES)
            continue
        nested = dict.fromkeys(symbol for line in lines for symbol in chunk.source.symbols_at(line))
        for symbol in nested:
            if len(symbol.lines) <= max_lines:
                yield chunk.snippet_of(symbol, _ENCLOSES)
        header_end = min(function.header_end, function.start + _CLOSE)
        yield chunk.snippet(chunk.path, function.start, header_end, _ENCLOSES)
        yield from _around_lines(chunk, lines, _CLOSE, within=function)


def near_changes_outside_functions(chunk: ChunkView) -> Iterator[Snippet]:
    if is_prose(chunk.path):
        return
    lines = chunk.changes_by_function.get(None, [])
    if chunk.source:
        lines = [line for line in lines if not chunk.source.is_import(line)]
    yield from _around_lines(chunk, lines, _CLOSE)


def rest_of_functions(chunk: ChunkView) -> Iterator[Snippet]:
    """Show more of the functions that were too long at first: a wider window, and then the whole."""
    for function, lines in chunk.changes_by_function.items():
        if function:
            yield from _around_lines(chunk, lines, _FAR, within=function)
            yield chunk.snippet_of(function, _ENCLOSES)


def _around_lines(
    chunk: ChunkView, lines: list[int], reach: int, within: Symbol | None = None
) -> Iterator[Snippet]:
    """Show a window around each line, unless it would add little to the window before."""
    why = _ENCLOSES if within else NEAR_THE_CHANGE
    covered_to = 0
    for line in lines:
        start = line - reach
        end = line + reach
        if within:
            start = max(start, within.start)
            end = min(end, within.end)
        if end - covered_to > reach // 2 or line > covered_to:
            covered_to = end
            yield chunk.snippet(chunk.path, start, end, why)


def imports_used(chunk: ChunkView) -> Iterator[Snippet]:
    """Show the imports that the changed lines rely on."""
    if not chunk.source:
        return
    names = {use.name for use in chunk.uses}
    names |= {use.qualifier.partition(".")[0] for use in chunk.uses}
    names.discard("")
    spans = sorted({(item.start, item.end) for name in names for item in chunk.source.imported_as(name)})
    if not spans:
        return
    first_line, _ = spans[0]
    _, last_line = spans[-1]
    if last_line - first_line <= _CLOSE + 2 * len(spans):  # one snippet is cheaper than a heading for each
        spans = [(first_line, last_line)]
    short_spans = [(start, end) for start, end in spans if end - start <= _MAX_IMPORT_LINES]
    for start, end in short_spans[:_MAX_IMPORTS]:
        yield chunk.snippet(chunk.path, start, end, IMPORTS)


def shared_state(chunk: ChunkView) -> Iterator[Snippet]:
    """Show where else the file touches the fields and globals that the changed lines use."""
    source = chunk.source
    if not source:
        return
    fields = (use.name for use in chunk.uses if _is_field_or_global(source, use))
    uses_by_field = []
    for name in islice(fields, _MAX_FIELDS):
        elsewhere = [use for use in source.uses(name) if use.line not in chunk.added_lines]
        uses_by_field.append(elsewhere[:_MAX_USES_PER_FIELD])
    for use in interleave(uses_by_field):
        yield chunk.snippet(use.path, use.line - 2, use.line + 2, f"{ALSO_USES} {use.name}")


def _is_field_or_global(source: SourceFile, use: Use) -> bool:
    if use.arguments:
        return False
    return use.qualifier in SELF or any(symbol.kind == "value" for symbol in source.named(use.name))


def rest_of_file(chunk: ChunkView) -> Iterator[Snippet]:
    """Show a small file from its first import or definition on, which leaves out any licence header."""
    source = chunk.source
    if source and source.content.count(b"\n") <= _SMALL_FILE_LINES:
        starts = [item.start for item in source.imports] + [symbol.start for symbol in source.symbols]
        yield chunk.snippet(chunk.path, min(starts, default=1), _SMALL_FILE_LINES + 1, REST_OF_FILE)
