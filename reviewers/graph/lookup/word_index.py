"""Finding the lines that mention or declare a word, with as few runs of `git grep` as possible."""

import re
import threading
from collections import Counter
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from reviewers.git.snapshot import SearchHit, Snapshot
from reviewers.graph.languages import extension_of
from reviewers.graph.lookup.declarations import BEFORE_DECLARED_NAME

_MAX_LETTERS_PER_SEARCH = 14_000  # a compiled pattern has a size limit
_BEFORE_MENTION = r"(?<![\w$])"
_BRANCHING_LETTERS = 3


class _WordQuery(NamedTuple):
    word: str
    declared: bool  # only where it seems to be declared, not wherever it is mentioned


class WordIndex:
    """A cache of word searches in one snapshot. Safe to share between threads.

    A search reads the whole tree, however many words it looks for. So callers `expect` the words that they
    may need, and the first `find` that has to search looks for all of them.
    """

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._hits: dict[_WordQuery, dict[str, list[SearchHit]]] = {}  # by file extension
        self._pending_queries: set[_WordQuery] = set()
        self._pending_extensions: set[str] = set()
        self._lock = threading.RLock()

    def expect(self, words: Iterable[str], extensions: Iterable[str], *, declared: bool = False) -> None:
        """Add these words to the next search, without starting one."""
        with self._lock:
            extensions = set(extensions)
            queries = {_WordQuery(word, declared) for word in words if word}
            unanswered = {query for query in queries if not self._is_answered(query, extensions)}
            if unanswered:
                self._pending_queries |= unanswered
                self._pending_extensions |= extensions

    def find(self, word: str, extensions: tuple[str, ...], *, declared: bool = False) -> list[SearchHit]:
        """The lines that mention a word, or that seem to declare it, in files with these extensions."""
        query = _WordQuery(word, declared)
        with self._lock:
            if word and not self._is_answered(query, set(extensions)):
                self.expect([word], extensions, declared=declared)
                self._search_pending()
            by_extension = self._hits.get(query, {})
            return [hit for extension in extensions for hit in by_extension.get(extension, ())]

    def _is_answered(self, query: _WordQuery, extensions: set[str]) -> bool:
        return extensions <= self._hits.get(query, {}).keys()

    def _search_pending(self) -> None:
        queries = sorted(self._pending_queries)
        extensions = sorted(self._pending_extensions)
        self._pending_queries = set()
        self._pending_extensions = set()
        letters = sum(len(query.word) + 1 for query in queries)
        batches = letters // _MAX_LETTERS_PER_SEARCH + 1
        for batch in range(batches):
            self._search(set(queries[batch::batches]), extensions)

    def _search(self, queries: set[_WordQuery], extensions: list[str]) -> None:
        while queries:
            rows, complete = self._snapshot.occurrences(_build_pattern(queries), extensions)
            distinct_texts = {text for text, _ in rows}
            answered_by = {text: _queries_answered_by(text, queries) for text in distinct_texts}
            hits = [(query, hit) for text, hit in rows for query in answered_by[text]]
            for query in queries:
                self._hits.setdefault(query, {}).update({extension: [] for extension in extensions})
            for query, hit in hits:
                extension = extension_of(hit.path)
                if extension in extensions:
                    self._hits[query][extension].append(hit)
            if complete or not hits:
                return
            # The output was cut short. Common words keep the hits that they got, and the rare ones that
            # they may have crowded out are searched for again.
            counts = Counter(query for query, _ in hits)
            most_for_rare = max(counts.values()) // 10
            queries = {query for query in queries if counts[query] <= most_for_rare}


def _build_pattern(queries: set[_WordQuery]) -> str:
    alternatives = []
    for declared in (True, False):
        words = sorted(query.word for query in queries if query.declared == declared)
        if words:
            before = BEFORE_DECLARED_NAME if declared else _BEFORE_MENTION
            alternatives.append(rf"{before}{_any_of(words, _BRANCHING_LETTERS)}(?!\w)")
    return "|".join(alternatives)


def _any_of(words: list[str], depth: int) -> str:
    """A regex for any of these sorted words, in which a longer word is tried before its prefix.

    It branches on the first `depth` letters, so that a thousand words cost little more than ten.
    """
    if not depth or len(words) == 1:
        branches = [re.escape(word) for word in words]
    else:
        branches = [
            re.escape(letter) + _any_of([word[1:] for word in group], depth - 1)
            for letter, group in groupby(words, key=lambda word: word[:1])
        ]
    return f"(?:{'|'.join(reversed(branches))})"


def _queries_answered_by(text: str, queries: set[_WordQuery]) -> set[_WordQuery]:
    """The queries that a matched text is a hit for.

    A mention matches as the bare word. A declaration matches from its line's start up to the declared name,
    and so swallows any mentions before that name.
    """
    mention = _WordQuery(text, declared=False)
    if mention in queries:
        return {mention}
    words = re.findall(r"[\w$]+[?!]?$|[\w$]+", text)
    candidates = {_WordQuery(word, declared=False) for word in words}
    if words:
        candidates.add(_WordQuery(words[-1], declared=True))
    return queries & candidates
