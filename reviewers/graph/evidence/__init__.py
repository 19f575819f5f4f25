"""Evidence: the code that a reviewer would ask for, cut to a budget."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice

from reviewers.base.filetypes import is_test
from reviewers.base.text import numbered, tokens_in
from reviewers.git.diff import FileDiff
from reviewers.graph.evidence import surroundings
from reviewers.graph.evidence.definitions import definitions, overridden
from reviewers.graph.evidence.piece import Piece, Snippet
from reviewers.graph.evidence.users import call_sites, word_matches
from reviewers.graph.graph import Graph
from reviewers.graph.impact import Impact

__all__ = ["Snippet", "gather_evidence"]

_TOKENS_A_LINE = 11
_SMALLEST_USEFUL = 40  # tokens
_MAX_MISSES = 8  # snippets that did not fit, after which a piece gives up
_MAX_CHANGED_SYMBOLS = 8


def gather_evidence(
    graph: Graph, plan: Sequence[Impact], pieces: Sequence[FileDiff], budget_tokens: int
) -> list[Snippet]:
    """The piece that has had the least chooses next, so one that needs little leaves more for the others."""
    shown: dict[str, set[int]] = defaultdict(set)
    for piece in pieces:
        shown[piece.path].update(row.new for row in piece.rows() if row.new)
    offers = [_offers(graph, plan, piece, budget_tokens // len(pieces)) for piece in pieces]
    turns = [(0, index, 0) for index in range(len(pieces))]
    chosen: list[Snippet] = []
    while turns and budget_tokens >= _SMALLEST_USEFUL:
        spent, index, misses = heapq.heappop(turns)
        if misses >= _MAX_MISSES or not (offer := next(offers[index], None)):
            continue
        lines = graph.change.head.lines(offer.path)
        parts = list(_unseen(offer, lines, shown[offer.path]))
        cost = sum(_cost(part, lines) for part in parts)
        if cost > budget_tokens:
            heapq.heappush(turns, (spent, index, misses + 1))
            continue
        chosen += parts
        shown[offer.path].update(range(offer.start, offer.end + 1))
        budget_tokens -= cost
        heapq.heappush(turns, (spent + cost, index, misses))
    return _joined(chosen)


def _offers(graph: Graph, plan: Sequence[Impact], diff: FileDiff, share_tokens: int) -> Iterator[Snippet]:
    """Best first. Nothing is sought until the budget reaches it."""
    piece = Piece(graph, diff)
    yield from surroundings.enclosing(piece, share_tokens * 2 // (3 * _TOKENS_A_LINE))
    at_risk = (risk.symbol for risk in plan if risk.path == diff.path)
    sought = {edit.old.title: edit.sought for edit in piece.edits}
    risky = [sought[title] for title in at_risk if title in sought]
    changed = [symbol for symbol in sought.values() if symbol.kind != "type"][:_MAX_CHANGED_SYMBOLS]
    needed = definitions(piece, piece.used)
    yield from call_sites(piece, risky, 1)
    yield from islice(needed, 4)
    yield from surroundings.outside_functions(piece)
    yield from surroundings.imports(piece)
    yield from call_sites(piece, risky, 3)
    yield from islice(needed, 4)
    yield from call_sites(piece, changed, 2)
    yield from overridden(piece)
    yield from surroundings.shared_state(piece)
    yield from surroundings.rest_of_functions(piece)
    if is_test(diff.path):  # little depends on a test, so the rest would be padding
        return
    yield from needed
    yield from call_sites(piece, changed, 1, tests=True)
    yield from islice(definitions(piece, piece.used_nearby, by_name=False), 6)
    yield from surroundings.rest_of_file(piece)
    yield from call_sites(piece, risky, 6)
    yield from word_matches(piece)


def _unseen(snippet: Snippet, lines: list[str], shown: set[int]) -> Iterator[Snippet]:
    numbers = range(snippet.start, min(snippet.end, len(lines)) + 1)
    for seen, run in groupby(numbers, shown.__contains__):
        filled = [] if seen else [number for number in run if lines[number - 1].strip()]
        if any(character.isalnum() for number in filled for character in lines[number - 1]):
            yield replace(snippet, start=filled[0], end=filled[-1])


def _cost(snippet: Snippet, lines: list[str]) -> int:
    code = numbered(lines[snippet.start - 1 : snippet.end], snippet.start)
    return tokens_in(f"### {snippet.path}:{snippet.start}-{snippet.end} ({snippet.why})\n{code}")


def _joined(snippets: list[Snippet]) -> list[Snippet]:
    """Neighbours with one purpose become one snippet, at the better one's rank."""
    ranked: list[tuple[int, Snippet]] = []
    for rank, snippet in sorted(enumerate(snippets), key=lambda pair: (pair[1].path, pair[1].start)):
        best, last = ranked[-1] if ranked else (0, None)
        if (
            last
            and snippet.start - last.end <= 1
            and replace(last, start=snippet.start, end=snippet.end) == snippet
        ):
            ranked[-1] = min(best, rank), replace(last, end=snippet.end)
        else:
            ranked.append((rank, snippet))
    return [snippet for _, snippet in sorted(ranked, key=lambda pair: pair[0])]
