"""Choosing the matches by name that are worth showing unasked. A word like `get` needs a second clue."""

import re
from itertools import islice
from posixpath import dirname

from reviewers.base.filetypes import is_marked_generated
from reviewers.graph.graph import Graph
from reviewers.graph.languages import family_extensions
from reviewers.graph.symbols import SELF, Definition, Reference, Symbol, Use, is_compound
from reviewers.graph.syntax.source import SourceFile

# A name is rare if at most so many files declare it, or mention it.
_RARELY_DECLARED_FILES = 4
_RARELY_MENTIONED_FILES = 12
_MAX_OWNER_MENTIONS = 3
_ACCESSOR_LINES = 3


def likely_references(graph: Graph, symbol: Symbol, max_files: int = 6) -> list[Reference]:
    """A symbol's sure references, and the likely ones among those matched by name."""
    rare = _is_rare(graph, symbol, declared=False)
    return [
        reference
        for reference in graph.references(symbol, max_files)
        if reference.sure or _is_likely(graph, reference.use, symbol, rare=rare)
    ]


def likely_definitions(graph: Graph, source: SourceFile, use: Use) -> list[Definition]:
    """A use's sure definitions, and the likely ones among those matched by name."""
    return [
        Definition(symbol, sure)
        for symbol, sure in graph.definitions(source, use)
        if sure or _is_likely(graph, use, symbol, rare=_is_rare(graph, symbol, declared=True))
    ]


def _is_rare(graph: Graph, symbol: Symbol, *, declared: bool) -> bool:
    if not is_compound(symbol.called_as):
        return False
    hits = graph.words.find(symbol.called_as, family_extensions(symbol.path), declared=declared)
    max_files = _RARELY_DECLARED_FILES if declared else _RARELY_MENTIONED_FILES
    return len({hit.path for hit in hits}) <= max_files


def _is_likely(graph: Graph, use: Use, symbol: Symbol, *, rare: bool) -> bool:
    """Whether a use probably means the symbol that it shares a name with."""
    source = graph.head.source(use.path)
    if not source or is_marked_generated(source.content):
        return False
    if not symbol.owner:
        return True
    if _follows_another_type(source, use, symbol):
        return False
    is_field_of_some_object = symbol.kind == "value" and use.qualifier not in ("", symbol.owner)
    if is_field_of_some_object and (use.arguments or not rare):
        return False
    if rare and not _is_accessor(symbol):
        return True
    return _uses_owner(graph, source, symbol)


def _follows_another_type(source: SourceFile, use: Use, symbol: Symbol) -> bool:
    if source.language.family == "csharp":  # it spells its properties like types
        return False
    if use.qualifier in SELF or use.qualifier == symbol.owner:
        return False
    return bool(re.fullmatch(r"[A-Z][a-z]\w*", use.qualifier))


def _is_accessor(symbol: Symbol) -> bool:
    return len(symbol.lines) <= _ACCESSOR_LINES and bool(re.match(r"(get|set|is)[A-Z]", symbol.name))


def _uses_owner(graph: Graph, source: SourceFile, symbol: Symbol) -> bool:
    """Whether a file also names the symbol's type, and not another type of that name."""
    mentions = (use for use in source.uses(symbol.owner) if use.role != "label")
    for mention in islice(mentions, _MAX_OWNER_MENTIONS):
        resolved = graph.head.resolve(source, mention)
        if resolved is None:
            if not mention.qualifier:
                return True
        elif any(dirname(found.path) == dirname(symbol.path) for found in resolved):
            return True
    return False
