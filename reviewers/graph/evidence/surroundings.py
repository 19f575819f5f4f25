"""Evidence from the changed file itself."""

from collections.abc import Iterator
from itertools import islice

from reviewers.base.filetypes import is_prose
from reviewers.graph.evidence.piece import ALSO_USES, IMPORTS, NEAR, REST, Piece, Snippet, interleaved
from reviewers.graph.facts import SELF, Symbol

_CLOSE, _FAR = 12, 40  # lines around a hunk
_SHORT_FUNCTION, _SMALL_FILE, _LONG_IMPORT = 40, 200, 25  # lines
_ENCLOSES = "encloses the change"


def enclosing(piece: Piece, room: int) -> Iterator[Snippet]:
    """Each changed function, or, past its share of `room` lines, its head and the part near the change."""
    affordable = max(room // (len(piece.spots) or 1), _SHORT_FUNCTION)
    for function, lines in piece.spots.items():
        if not function or not piece.source:
            continue
        if len(function.lines) <= affordable:
            yield piece.whole(function, _ENCLOSES)
            continue
        inner = dict.fromkeys(symbol for line in lines for symbol in piece.source.around(line))
        yield from (piece.whole(symbol, _ENCLOSES) for symbol in inner if len(symbol.lines) <= affordable)
        yield piece.snippet(
            piece.path, function.start, min(function.header_end, function.start + _CLOSE), _ENCLOSES
        )
        yield from _near(piece, lines, _CLOSE, function)


def outside_functions(piece: Piece) -> Iterator[Snippet]:
    source = piece.source
    if not is_prose(piece.path):
        lines = [line for line in piece.spots.get(None, ()) if not (source and source.is_import(line))]
        yield from _near(piece, lines, _CLOSE)


def rest_of_functions(piece: Piece) -> Iterator[Snippet]:
    for function, lines in piece.spots.items():
        if function:
            yield from _near(piece, lines, _FAR, function)
            yield piece.whole(function, _ENCLOSES)


def _near(piece: Piece, lines: list[int], reach: int, within: Symbol | None = None) -> Iterator[Snippet]:
    covered = 0
    for line in lines:
        start, end = line - reach, line + reach
        if within:
            start, end = max(start, within.start), min(end, within.end)
        if end - covered > reach // 2 or line > covered:
            covered = end
            yield piece.snippet(piece.path, start, end, _ENCLOSES if within else NEAR)


def imports(piece: Piece) -> Iterator[Snippet]:
    """Those that the new lines rely on."""
    if not (source := piece.source):
        return
    names = {name for use in piece.used for name in (use.name, use.qualifier.partition(".")[0]) if name}
    spans = sorted({(item.start, item.end) for name in names for item in source.imported_as(name)})
    if spans and spans[-1][1] - spans[0][0] <= _CLOSE + 2 * len(spans):  # cheaper than a heading for each
        spans = [(spans[0][0], spans[-1][1])]
    for start, end in islice((span for span in spans if span[1] - span[0] <= _LONG_IMPORT), 5):
        yield piece.snippet(piece.path, start, end, IMPORTS)


def shared_state(piece: Piece) -> Iterator[Snippet]:
    """Where else the file touches the fields that the new lines use."""
    if not (source := piece.source):
        return
    fields = (
        use.name
        for use in piece.used
        if not use.arguments
        and (use.qualifier in SELF or any(s.kind == "value" for s in source.named(use.name)))
    )
    groups = (
        [use for use in source.uses(name) if use.line not in piece.added][:3] for name in islice(fields, 4)
    )
    for use in interleaved(groups):
        yield piece.snippet(use.path, use.line - 2, use.line + 2, f"{ALSO_USES} {use.name}")


def rest_of_file(piece: Piece) -> Iterator[Snippet]:
    source = piece.source
    if source and source.content.count(b"\n") <= _SMALL_FILE:
        starts = [*(item.start for item in source.imports), *(symbol.start for symbol in source.symbols)]
        yield piece.snippet(piece.path, min(starts, default=1), _SMALL_FILE + 1, REST)
