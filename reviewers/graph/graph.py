"""Definitions and references across a repository, worked out only when asked for."""

import re
import threading
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from reviewers.base.filetypes import is_test, kind_by_name
from reviewers.change.change import Change
from reviewers.git.snapshot import SearchHit
from reviewers.graph.comparison import Comparison, compare
from reviewers.graph.edits import Edit
from reviewers.graph.facts import SELF, Definition, Reference, Symbol, Use
from reviewers.graph.languages import endings_of, kindred_extensions, language_of
from reviewers.graph.layout import module_word, nearest_first, stem
from reviewers.graph.scopes import Scopes
from reviewers.graph.source import SourceFile
from reviewers.graph.words import Words

_NAMESAKE_FILES = 3
_MAX_FILES_SKIMMED = 200
_MEMBER_CALL_OR_TYPE = re.compile(r"\b(?:(?<=[.>:\\])\w{3,80}|\w{3,80}(?= ?[(<!])|[A-Z]\w{2,80})")


class Graph:
    """Safe to share between threads."""

    def __init__(self, change: Change) -> None:
        self.change = change
        self.base, self.head = Scopes(change.base), Scopes(change.head)
        self.words = Words(change.head)
        self._comparison: Comparison | None = None
        self._comparing = threading.Lock()
        self._references: dict[tuple[Symbol, int], list[Reference]] = {}

    @property
    def comparison(self) -> Comparison:
        with self._comparing:
            if self._comparison is None:
                self._comparison = compare(self.change, self.base, self.head)
                self._expect_words(self._comparison)
            return self._comparison

    def _expect_words(self, comparison: Comparison) -> None:
        """So that the plan, the checks and every unit's evidence share one search."""
        edits = [edit for found in comparison.edits.values() for edit in found]
        code = [file for file in self.change.reviewable if language_of(file.path)]
        endings = endings_of(file.old_path for file in (*code, *comparison.moved))
        self.words.expect((edit.old.called_as for edit in edits), endings)
        self.words.expect((loss.name for loss in comparison.losses), endings)
        self.words.expect((module_word(file.old_path) for file in comparison.moved), endings)
        rows = (row for file in code for row in file.rows("+-"))
        used = (word for row in rows for word in _MEMBER_CALL_OR_TYPE.findall(row.text[:1000]))
        self.words.expect(chain(used, (edit.old.name for edit in edits)), endings, declared=True)

    @property
    def edits(self) -> list[Edit]:
        return [edit for edits in self.comparison.edits.values() for edit in edits]

    def edits_of(self, path: str) -> list[Edit]:
        return self.comparison.edits.get(path, [])

    def may_show(self, path: str) -> bool:
        return not self.change.head.withholds(path)

    def sources(self, paths: Iterable[str], limit: int) -> Iterator[SourceFile]:
        return filter(None, map(self.head.source, islice(filter(self.may_show, paths), limit)))

    def mentioning(self, word: str, near: str) -> list[str]:
        """Files that hold a word and could mean the one in `near`, nearest first."""
        return _ranked(self.words.find(word, kindred_extensions(near)), near)

    def users_of(self, word: str, home: str, limit: int, owner: str = "") -> Iterator[SourceFile]:
        """For a common word, the files that also name its owner or module are the likely ones."""
        paths = self.mentioning(word, home)[:_MAX_FILES_SKIMMED]
        if len(paths) > limit:
            clue = owner or module_word(home)
            paths.sort(key=lambda path: path != home and clue not in self.head.layout.text(path))
        return self.sources(paths, limit)

    def definitions(self, source: SourceFile, use: Use) -> list[Definition]:
        resolved = self.head.resolve(source, use)
        if resolved is None:
            return [Definition(symbol, False) for symbol in self._namesakes(source, use)]
        return [Definition(symbol, True) for symbol in resolved if self.may_show(symbol.path)]

    def _namesakes(self, source: SourceFile, use: Use) -> list[Symbol]:
        paths = _ranked(
            self.words.find(use.name, kindred_extensions(source.path), declared=True), source.path
        )
        paths = [path for path in paths[:_MAX_FILES_SKIMMED] if is_test(source.path) or not is_test(path)]
        paths.sort(key=lambda path: (stem(path) != use.name, not source.mentions(stem(path))))
        symbols = (s for found in self.sources(paths, _NAMESAKE_FILES) for s in found.named(use.name))
        return [symbol for symbol in symbols if _could_mean(source, use, symbol)]

    def references(self, symbol: Symbol, max_files: int) -> list[Reference]:
        """Uses in the head, from the files nearest the symbol; sure ones first, and tests last."""
        if (symbol, max_files) not in self._references:
            users = self.users_of(symbol.called_as, symbol.path, max_files, symbol.owner)
            found = [reference for source in users for reference in self._references_in(source, symbol)]
            found.sort(key=lambda reference: (not reference.sure, is_test(reference.use.path)))
            self._references[symbol, max_files] = found
        return self._references[symbol, max_files]

    def _references_in(self, source: SourceFile, symbol: Symbol) -> Iterator[Reference]:
        name = symbol.called_as
        constructs = name != symbol.name
        titles = (symbol.title, name) if constructs else (symbol.title,)
        aliases = [item.alias for item in source.imports if item.name == name]
        for use in (use for word in dict.fromkeys([name, *aliases]) for use in source.uses(word)):
            if use.role != "reads" or (constructs and not use.arguments):
                continue
            resolved = self.head.resolve(source, use)
            if resolved is None:
                if _could_mean(source, use, symbol):
                    yield Reference(use, False)
            elif any(found.path == symbol.path and found.title in titles for found in resolved):
                yield Reference(use, True)


def _ranked(matches: list[SearchHit], near: str) -> list[str]:
    """Vendored and generated files come last."""
    return sorted(nearest_first({match.path for match in matches}, near), key=lambda p: bool(kind_by_name(p)))


def _could_mean(source: SourceFile, use: Use, symbol: Symbol) -> bool:
    """A member needs something before it; anything else can only follow a module's name."""
    if symbol.local:
        return False
    if symbol.owner and symbol.kind != "type" and symbol.called_as != symbol.owner:
        return bool(use.qualifier or source.language.implicit_self or source.imported_as(use.name))
    if not use.qualifier or use.qualifier.endswith(symbol.owner or module_word(symbol.path)):
        return True
    return (
        source.language.scope == "program" and use.qualifier not in SELF and not use.qualifier.startswith("$")
    )
