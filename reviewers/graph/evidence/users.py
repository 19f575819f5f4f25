"""Evidence from the code that depends on what changed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from reviewers.base.filetypes import is_prose, is_test
from reviewers.graph.evidence.piece import Piece, Snippet, interleaved
from reviewers.graph.facts import Reference, Symbol, caveat, is_compound
from reviewers.graph.languages import kindred_extensions
from reviewers.graph.likelihood import likely_references

_SHORT_CALLER = 20  # lines
_MAX_WORDS, _RARE = 40, 8


def call_sites(
    piece: Piece, symbols: Iterable[Symbol], each: int, *, tests: bool = False
) -> Iterator[Snippet]:
    return interleaved(islice(_sites(piece, symbol, tests), each) for symbol in symbols)


def _sites(piece: Piece, symbol: Symbol, only_tests: bool) -> Iterator[Snippet]:
    """One from each file before a second from any. The diff already shows those that it touches."""
    by_file: dict[str, list[Reference]] = {}
    for reference in likely_references(piece.graph, symbol):
        use = reference.use
        in_diff = use.path == piece.path and (use.line in piece.added or symbol.holds(use.line))
        if not in_diff and (is_test(use.path) or not only_tests):
            by_file.setdefault(use.path, []).append(reference)
    for reference in interleaved(by_file.values()):
        yield _site(piece, reference)


def _site(piece: Piece, reference: Reference) -> Snippet:
    use = reference.use
    verb = "tests" if is_test(use.path) else "calls" if use.arguments else "uses"
    why = f"{verb} {use.name}{caveat(reference.sure)}"
    source = piece.graph.head.source(use.path)
    caller = source.function_at(use.line) if source else None
    if caller and len(caller.lines) <= _SHORT_CALLER:
        return piece.whole(caller, why)
    start, end = use.line - 5, use.line + 7
    if caller:
        start, end = max(start, caller.start), min(end, caller.end)
    return piece.snippet(use.path, start, end, why)


def word_matches(piece: Piece) -> Iterator[Snippet]:
    """Without a grammar: where files of the same kind mention the rare names that the change touches."""
    if piece.source or is_prose(piece.path):
        return
    found = (word for row in piece.diff.rows("+-") for word in re.findall(r"\w{4,80}", row.text[:300]))
    words = list(dict.fromkeys(filter(is_compound, found)))[:_MAX_WORDS]
    endings, index = kindred_extensions(piece.path), piece.graph.words
    index.expect(words, endings)
    groups = ([(word, match) for match in index.find(word, endings)[: _RARE + 1]] for word in words)
    for word, (path, line) in islice(interleaved(group for group in groups if len(group) <= _RARE), 12):
        if path != piece.path or line not in piece.added:
            yield piece.snippet(path, line - 3, line + 5, f"mentions {word}{caveat(False)}")
