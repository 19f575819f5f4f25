"""Which matches by name are worth showing unasked. A plain word such as `get` needs a second clue."""

import re
from itertools import islice
from posixpath import dirname

from reviewers.base.filetypes import is_marked_generated
from reviewers.graph.facts import SELF, Definition, Reference, Symbol, Use, is_compound
from reviewers.graph.graph import Graph
from reviewers.graph.languages import kindred_extensions
from reviewers.graph.source import SourceFile

_RARELY_DECLARED, _RARELY_USED = 4, 12  # files


def likely_references(graph: Graph, symbol: Symbol, max_files: int = 6) -> list[Reference]:
    rare = _is_rare(graph, symbol, declared=False)
    references = graph.references(symbol, max_files)
    return [found for found in references if found.sure or _is_likely(graph, found.use, symbol, rare)]


def likely_definitions(graph: Graph, source: SourceFile, use: Use) -> list[Definition]:
    return [
        Definition(symbol, sure)
        for symbol, sure in graph.definitions(source, use)
        if sure or _is_likely(graph, use, symbol, _is_rare(graph, symbol, declared=True))
    ]


def _is_rare(graph: Graph, symbol: Symbol, *, declared: bool) -> bool:
    if not is_compound(symbol.called_as):
        return False
    matches = graph.words.find(symbol.called_as, kindred_extensions(symbol.path), declared=declared)
    return len({match.path for match in matches}) <= (_RARELY_DECLARED if declared else _RARELY_USED)


def _is_likely(graph: Graph, use: Use, symbol: Symbol, rare: bool) -> bool:
    source = graph.head.source(use.path)
    if not source or is_marked_generated(source.content):
        return False
    if not symbol.owner:
        return True
    names_a_type = re.fullmatch(r"[A-Z][a-z]\w*", use.qualifier) and use.qualifier not in SELF
    if names_a_type and use.qualifier != symbol.owner and source.language.family != "csharp":
        return False  # C# spells its properties like types
    if symbol.kind == "value" and use.qualifier not in ("", symbol.owner) and (use.arguments or not rare):
        return False
    is_accessor = len(symbol.lines) <= 3 and re.match(r"(get|set|is)[A-Z]", symbol.name)
    return (rare and not is_accessor) or _knows_owner(graph, source, symbol)


def _knows_owner(graph: Graph, source: SourceFile, symbol: Symbol) -> bool:
    mentions = islice((use for use in source.uses(symbol.owner) if use.role != "label"), 3)
    for mention in mentions:
        found = graph.head.resolve(source, mention)
        if (
            not mention.qualifier
            if found is None
            else dirname(symbol.path) in (dirname(s.path) for s in found)
        ):
            return True
    return False
