"""Proving that files do not provide a name. Finding a definition may guess; this may not."""

import posixpath
from typing import Literal

from reviewers.base.filetypes import is_prose
from reviewers.git.snapshot import Snapshot
from reviewers.graph.facts import EVERYTHING
from reviewers.graph.languages import language_of
from reviewers.graph.layout import stem
from reviewers.graph.scopes import Home, Scopes
from reviewers.graph.source import SourceFile

# "foreign": absent, unless a wildcard import from outside the repository brings it.
Verdict = Literal["provided", "absent", "foreign", "unknown"]
_MAX_FILES = 200


def verdict_on(scopes: Scopes, home: Home) -> Verdict:
    """Follows wildcard imports only: an import by name binds it, and is judged on its own line."""
    verdict: Verdict = "absent"
    # Of a package's many files, one that lacks the word cannot define it.
    queue = [path for path in home.paths if len(home.paths) <= 2 or home.name in scopes.layout.text(path)]
    for index, path in enumerate(queue):
        source = scopes.source(path) if index < _MAX_FILES else None
        if not source:
            return "unknown"
        if _binds(source, home):
            return "provided"
        modules = [scopes.locate(source, item.module) for item in source.imports if item.name == EVERYTHING]
        unreadable = source.root.has_error and source.mentions(home.name)
        if source.may_conjure(home.name) or unreadable:
            verdict = "unknown"
        elif verdict == "absent" and not all(modules):
            verdict = "foreign"
        queue += [
            found
            for files in modules
            for found in files
            if found not in queue and _may_bind(scopes, found, home)
        ]
    return verdict


def _may_bind(scopes: Scopes, path: str, home: Home) -> bool:
    language = language_of(path)
    return not language or language.scope == "file" or home.name in scopes.layout.text(path)


def _binds(source: SourceFile, home: Home) -> bool:
    symbols = source.named(home.name)
    declared = {symbol.line for symbol in symbols}
    variables = (
        use.line for use in source.uses(home.name) if use.role == "binds" and use.line not in declared
    )
    lines = [
        *(symbol.line for symbol in symbols if symbol.is_top_level),
        *(
            item.start
            for item in source.imports
            if item.alias.partition(".")[0] == home.name and (item.module or home.imported)
        ),
        *(line for line in variables if not source.function_at(line) or "global " in source.line(line)),
    ]
    return any(not home.imported or source.exports(line) for line in lines)


def may_be_built(scopes: Scopes, path: str) -> bool:
    """Whether an uncommitted module could still exist: it is ignored, or has a source of another kind."""
    head = scopes.snapshot
    beside = scopes.layout.inside(posixpath.dirname(path), ("",))
    other_kinds = (p for p in beside if stem(p) == stem(path) and not language_of(p) and not is_prose(p))
    return any(other_kinds) or Snapshot(head.repository, head.revision).withholds(path)
