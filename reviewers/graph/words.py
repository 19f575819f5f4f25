"""Which lines mention or declare a word. A search reads the whole tree, so one serves many words."""

import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from reviewers.git.snapshot import SearchHit, Snapshot
from reviewers.graph.declarations import BEFORE_DECLARED_NAME
from reviewers.graph.languages import ending_of

_LETTERS_A_SEARCH = 14_000  # a compiled pattern has a limit


class _Want(NamedTuple):
    word: str
    declared: bool


class Words:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._found: dict[_Want, dict[str, list[SearchHit]]] = {}  # by file ending
        self._wants: set[_Want] = set()
        self._endings: set[str] = set()
        self._lock = threading.RLock()

    def expect(self, words: Iterable[str], endings: Iterable[str], *, declared: bool = False) -> None:
        """Let these ride along with the next search."""
        with self._lock:
            endings = set(endings)
            wants = {_Want(word, declared) for word in words if word}
            if new := {want for want in wants if not endings <= self._found.get(want, {}).keys()}:
                self._wants |= new
                self._endings |= endings

    def find(self, word: str, endings: tuple[str, ...], *, declared: bool = False) -> list[SearchHit]:
        want = _Want(word, declared)
        with self._lock:
            if word and not set(endings) <= self._found.get(want, {}).keys():
                self.expect([word], endings, declared=declared)
                wants, kinds = sorted(self._wants), sorted(self._endings)
                self._wants, self._endings = set(), set()
                searches = sum(len(each.word) + 1 for each in wants) // _LETTERS_A_SEARCH + 1
                for start in range(searches):
                    self._search(set(wants[start::searches]), kinds)
            return [match for ending in endings for match in self._found.get(want, {}).get(ending, ())]

    def _search(self, wants: set[_Want], endings: list[str]) -> None:
        while wants:
            rows, complete = self._snapshot.occurrences(_pattern(wants), endings)
            served = {text: list(_served(text, wants)) for text in {text for text, _ in rows}}
            hits = [(want, match) for text, match in rows for want in served[text]]
            for want in wants:
                self._found.setdefault(want, {}).update({ending: [] for ending in endings})
            for want, match in hits:
                if (ending := ending_of(match.path)) in endings:
                    self._found[want][ending].append(match)
            if complete or not hits:
                return
            # Common words must not crowd out rare ones: they keep what they got, the rest are sought again.
            counts = Counter(want for want, _ in hits)
            common = max(counts.values()) // 10
            wants = {want for want in wants if counts[want] <= common}


def _pattern(wants: set[_Want]) -> str:
    befores = {True: BEFORE_DECLARED_NAME, False: r"(?<![\w$])"}
    words = {
        declared: sorted(want.word for want in wants if want.declared == declared) for declared in befores
    }
    return "|".join(rf"{befores[kind]}{_any_of(words[kind], 3)}(?!\w)" for kind in befores if words[kind])


def _any_of(words: list[str], depth: int) -> str:
    """Sorted words, branching by their first letters so that a thousand cost little more than ten."""
    if not depth or len(words) == 1:
        return f"(?:{'|'.join(map(re.escape, reversed(words)))})"
    groups = [(first, [word[1:] for word in group]) for first, group in groupby(words, lambda word: word[:1])]
    return f"(?:{'|'.join(re.escape(first) + _any_of(rest, depth - 1) for first, rest in reversed(groups))})"


def _served(text: str, wants: set[_Want]) -> Iterator[_Want]:
    """A mention matches as the bare word; a declaration with its line's start, which may hold mentions."""
    if _Want(text, False) in wants:
        yield _Want(text, False)
        return
    words = re.findall(r"[\w$]+[?!]?$|[\w$]+", text)
    yield from wants & {*(_Want(word, False) for word in words), *(_Want(word, True) for word in words[-1:])}
