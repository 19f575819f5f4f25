"""One parsed file, and the cache that all reviews in the process share."""

import re
import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice

from tree_sitter import Node

from reviewers.git.snapshot import SYMLINK, Snapshot
from reviewers.graph.facts import Import, Symbol, Use
from reviewers.graph.identifiers import arguments_of, is_identifier, qualifier_of, role_of
from reviewers.graph.language import Language, text_of
from reviewers.graph.languages import language_of
from reviewers.graph.outline import read_outline
from reviewers.graph.parsing import first_line, parse

_CACHED_BYTES = 4_000_000  # of source; its trees take some 25 times that
_MAX_USES = 200  # of one name in one file
_MAX_LINE_BYTES = 1000
_WORD = re.compile(rb"[A-Za-z_\x80-\xff][\w\x80-\xff]*")


class SourceFile:
    def __init__(self, path: str, language: Language, content: bytes, root: Node) -> None:
        self.path, self.language, self.content, self.root = path, language, content, root
        self.symbols, self.imports, self._exports = read_outline(path, language, root)
        self._named: dict[str, list[Symbol]] = defaultdict(list)
        self._aliased: dict[str, list[Import]] = defaultdict(list)
        for symbol in self.symbols:
            self._named[symbol.name].append(symbol)
        for item in self.imports:
            self._aliased[item.alias].append(item)
        self._uses: dict[str, list[Use]] = {}

    def named(self, name: str) -> list[Symbol]:
        return self._named.get(name, [])

    def imported_as(self, alias: str) -> list[Import]:
        return self._aliased.get(alias, [])

    def around(self, line: int) -> list[Symbol]:
        """The definitions that hold a line, outermost first."""
        return self._holders.get(line, [])

    def function_at(self, line: int) -> Symbol | None:
        return next((symbol for symbol in self.around(line) if symbol.kind == "function"), None)

    def line_of(self, item: Import) -> int:
        """Where an import of many lines has this name."""
        lines = (use.line for use in self.uses(item.alias) if item.start <= use.line <= item.end)
        return next(lines, item.start) if item.start < item.end else item.start

    def is_import(self, line: int) -> bool:
        return line in self._import_lines

    def exports(self, line: int) -> bool:
        """Whether other files can import what this line binds."""
        return "@export" not in self.language.query or line in self._exports

    def line(self, number: int) -> str:
        """For matching, never for showing."""
        start, end = self._line_starts[number - 1 : number + 1]
        return self.content[start : min(end, start + _MAX_LINE_BYTES)].decode(errors="replace").rstrip()

    def header(self, symbol: Symbol) -> str:
        """For comparing, never for showing."""
        return self.content[symbol.span[0] : symbol.span[1]].decode(errors="replace")

    def body(self, symbol: Symbol) -> str:
        """For comparing, never for showing."""
        return self.content[symbol.span[1] : symbol.span[2]].decode(errors="replace")

    def mentions(self, word: str) -> bool:
        return word.encode(errors="replace") in self.content

    def may_conjure(self, name: str) -> bool:
        """Whether the file may define a name in a way that no parser sees."""
        anything, if_mentioned = self._dynamic
        return anything or (if_mentioned and self.mentions(name))

    @cached_property
    def _dynamic(self) -> list[bool]:
        patterns = self.language.defines_anything, self.language.defines_mentioned
        return [bool(re.search(pattern.encode(), b"\n" + self.content)) for pattern in patterns]

    def uses(self, name: str) -> list[Use]:
        """Where a name stands in code, as opposed to comments and strings."""
        if name not in self._uses:
            self._uses[name] = list(
                islice(self._read(self._spans_of(name.encode(errors="replace"))), _MAX_USES)
            )
        return self._uses[name]

    def _spans_of(self, word: bytes) -> Iterator[tuple[int, int]]:
        end = 0
        while word and (start := self.content.find(word, end)) >= 0:
            end = start + len(word)
            if not (self.content[start - 1 : start].isalnum() or self.content[end : end + 1].isalnum()):
                yield start, end

    def uses_on(self, lines: Iterable[int]) -> Iterator[Use]:
        starts = self._line_starts
        for line in lines:
            if line < len(starts):
                end = min(starts[line], starts[line - 1] + _MAX_LINE_BYTES)
                yield from self._read(
                    word.span() for word in _WORD.finditer(self.content, starts[line - 1], end)
                )

    def _read(self, spans: Iterable[tuple[int, int]]) -> Iterator[Use]:
        for start, end in spans:
            node = self.root.descendant_for_byte_range(start, end)
            # `#private`, `$store` and `empty?` are one identifier each.
            if (
                node
                and is_identifier(node)
                and (node.text or b"").strip(b"#$?!") == self.content[start:end].strip(b"#$?!")
            ):
                yield self._use(node)

    def _use(self, node: Node) -> Use:
        name, line = text_of(node), first_line(node)
        if self.is_import(line):
            return Use(self.path, name, line, "imports")
        declared = any(symbol.line == line for symbol in self.named(name))
        qualifier = qualifier_of(self.root, self.content, node, self.language)
        role = "reads" if qualifier else role_of(node)
        if declared and self.content.find(name.encode(), self._line_starts[line - 1]) == node.start_byte:
            role = "binds"
        arguments = arguments_of(self.root, self.content, node, self.language) if role == "reads" else None
        return Use(self.path, name, line, role, qualifier, arguments)

    @cached_property
    def _import_lines(self) -> set[int]:
        spans = {(item.start, item.end) for item in self.imports}
        return {line for start, end in spans for line in range(start, end + 1)}

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.content.split(b"\n"))]

    @cached_property
    def _holders(self) -> dict[int, list[Symbol]]:
        holders = defaultdict(list)
        for symbol in self.symbols:
            for line in symbol.lines:
                holders[line].append(symbol)
        return holders


class _Cache:
    """The most recently used sources, by path and blob id."""

    def __init__(self) -> None:
        self._sources: OrderedDict[tuple[str, str], SourceFile] = OrderedDict()
        self._bytes = 0
        self._lock = threading.Lock()

    def get(self, key: tuple[str, str]) -> SourceFile | None:
        with self._lock:
            if key in self._sources:
                self._sources.move_to_end(key)
            return self._sources.get(key)

    def put(self, key: tuple[str, str], source: SourceFile) -> None:
        with self._lock:
            if self._sources.setdefault(key, source) is source:
                self._bytes += self._weight(source)
            while self._bytes > _CACHED_BYTES:
                self._bytes -= self._weight(self._sources.popitem(last=False)[1])

    @staticmethod
    def _weight(source: SourceFile) -> int:
        return len(source.content) + 200


_cache = _Cache()


def load_source(snapshot: Snapshot, path: str) -> SourceFile | None:
    """None for a file that is absent, has no grammar, or is too large to parse."""
    language, entry = language_of(path), snapshot.entry(path)
    if not language or not entry or entry.mode == SYMLINK:
        return None
    if source := _cache.get((path, entry.blob)):
        return source
    content = snapshot.raw(path) or b""
    if root := parse(language, content):
        source = SourceFile(path, language, content, root)
        _cache.put((path, entry.blob), source)
    return source
