"""What a name means in one snapshot, as far as scopes and imports tell."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from reviewers.git.snapshot import Snapshot
from reviewers.graph.declarations import declared_in
from reviewers.graph.facts import EVERYTHING, EXPRESSION, SELF, Import, Symbol, Use
from reviewers.graph.languages import kindred_extensions
from reviewers.graph.layout import Layout, stem
from reviewers.graph.source import SourceFile, load_source

_MAX_FILES_FOLLOWED = 60  # through re-exports, for one name
_MAX_PACKAGE_FILES = 400
_TYPE = r"\b((?:[a-z]\w*\.)?[A-Za-z]\w*)"


class Home(NamedTuple):
    """The files that must provide a name. With none, it comes from outside the repository."""

    paths: Sequence[str]
    name: str
    imported: bool


class Scopes:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.layout = Layout(snapshot)
        self._declared_in = cache(partial(declared_in, snapshot))
        self._modules: dict[tuple[str, str], list[str]] = {}

    def source(self, path: str) -> SourceFile | None:
        return load_source(self.snapshot, path)

    def locate(self, source: SourceFile, module: str) -> list[str]:
        key = source.path, module
        if key not in self._modules:
            self._modules[key] = source.language.locate(self.layout, *key) if module else [source.path]
        return self._modules[key]

    def submodule(self, source: SourceFile, item: Import) -> list[str]:
        """The module's files, where what an import names is itself a module."""
        nests = item.name and item.module and source.language.family != "javascript"
        return self.locate(source, _full_name(source, item)) if nests else []

    def files_of(self, source: SourceFile, item: Import) -> list[str]:
        """The files that an import loads: a submodule, or those of its module that hold the name."""
        if submodule := self.submodule(source, item):
            return submodule
        files = self.locate(source, item.module)
        if not (item.name and item.alias) or source.language.scope == "file":
            return files
        return list(dict.fromkeys(symbol.path for symbol in self.lookup(files, item.name)))

    def resolve(self, source: SourceFile, use: Use) -> list[Symbol] | None:
        """What a use refers to. Empty: something local or foreign. None: only its name can tell."""
        if not use.qualifier and use.role != "imports" and is_shadowed(source, use):
            return [
                s for s in source.named(use.name) if s.local and _share_function(source, s.line, use.line)
            ]
        if members := self._members(source, use):
            return members
        home = self.home(source, use)
        if not home:
            return None
        found = self.lookup(home.paths, home.name)
        if not found and home.name == "default":
            found = self.lookup(home.paths, use.name)
        inherited = source.language.implicit_self or source.language.scope == "program"
        return None if not found and not home.imported and inherited else found

    def home(self, source: SourceFile, use: Use) -> Home | None:
        if use.qualifier:
            return self._qualified_home(source, use)
        imports = source.imported_as(use.name)
        if use.role == "imports":
            imports = [i for i in source.imports if i.name == use.name and i.start <= use.line <= i.end]
            if not imports:  # a part of a module's name, or an alias
                return Home([], use.name, imported=True)
        if imports := [item for item in imports if item.module]:
            item = max(imports, key=lambda item: (item.start <= use.line, item.start))
            files = self.locate(source, item.module) if item.name else []
            from_a_type = not files and re.search(r"(\.|::)[A-Z]\w*$", item.module)
            return None if from_a_type else Home(files, item.name, imported=True)
        if use.name in source.language.builtins and not source.named(use.name):
            return Home([], use.name, imported=True)
        siblings = self.layout.inside(posixpath.dirname(source.path), kindred_extensions(source.path))
        shared = siblings if source.language.scope == "folder" else []
        return Home(
            [source.path, *(path for path in shared if path != source.path)], use.name, imported=False
        )

    def _qualified_home(self, source: SourceFile, use: Use) -> Home | None:
        separator = source.language.separators[0]
        first, *rest = use.qualifier.split(separator)
        if is_shadowed(source, use._replace(name=first)):
            return None
        if whole := source.imported_as(use.qualifier):
            item, rest = whole[0], []
        elif imports := source.imported_as(first):
            item = imports[0]
        else:
            is_path = (
                separator == "::" and f"{first}::".encode() in source.content and not source.named(first)
            )
            files = self.locate(source, use.qualifier) if is_path and source.language.scope == "file" else []
            return Home(files, use.name, imported=True) if files else None
        if files := self.locate(source, separator.join([_full_name(source, item), *rest])):
            return Home(files, use.name, imported=True)
        return None if self.locate(source, item.module) else Home([], use.name, imported=True)

    def _members(self, source: SourceFile, use: Use) -> list[Symbol]:
        owner = self.owner_of(source, use)
        if not owner:
            return []
        path, name = owner
        siblings = self.layout.inside(posixpath.dirname(path), source.language.extensions)
        paths = [path, *self._declaring(siblings, use.name)] if source.language.scope == "folder" else [path]
        sources = filter(None, map(self.source, dict.fromkeys(paths)))
        return [symbol for found in sources for symbol in found.named(use.name) if symbol.owner == name]

    def owner_of(self, source: SourceFile, use: Use) -> tuple[str, str] | None:
        """The file and name of the type whose member this is, where the code says so."""
        if use.qualifier == EXPRESSION or use.role == "imports":
            return None
        member = next((symbol for symbol in reversed(source.around(use.line)) if symbol.owner), None)
        receiver = member and re.match(r"func \((\w+) ", source.header(member))
        if use.qualifier in SELF or (receiver and use.qualifier == receiver[1]):
            return (source.path, member.owner) if member else None
        if not use.qualifier:
            return (source.path, member.owner) if member and source.language.implicit_self else None
        if not use.qualifier.isidentifier():
            return None
        holder = use._replace(name=use.qualifier, qualifier="")
        holder = _declared_type(source, holder) or holder
        home = None if is_shadowed(source, holder) else self.home(source, holder)
        found = self.lookup(home.paths, home.name) if home else []
        return next(((symbol.path, symbol.name) for symbol in found if symbol.kind != "function"), None)

    def lookup(self, paths: Sequence[str], name: str) -> list[Symbol]:
        """The top-level definitions that these files provide under a name."""
        for source, wanted in self.trail(paths, name):
            if found := [symbol for symbol in source.named(wanted) if symbol.is_top_level]:
                return found
        return []

    def trail(self, paths: Sequence[str], name: str) -> Iterator[tuple[SourceFile, str]]:
        """Each file that a name is sought in, through re-exports, with what it is called there."""
        queue = [(path, name) for path in self._declaring(paths, name)]
        for index, (path, wanted) in enumerate(queue):
            if index >= _MAX_FILES_FOLLOWED or not (source := self.source(path)):
                continue
            yield source, wanted
            steps = [(i.module, i.name) for i in source.imported_as(wanted) if i.name]
            if not steps and (source.language.scope == "file" or index == 0):
                steps = [(i.module, wanted) for i in source.imports if i.name == EVERYTHING]
            for module, there in steps:
                files = [p for p in self.locate(source, module) if self._worth_parsing(p, there)]
                queue += [(p, there) for p in self._declaring(files, there) if (p, there) not in queue]

    def _worth_parsing(self, path: str, name: str) -> bool:
        text = self.layout.text(path)
        return name in text or any(wildcard in text for wildcard in ("import *", "export *", "::*"))

    def _declaring(self, paths: Sequence[str], name: str) -> list[str]:
        """Of a package's many files, those worth parsing. The first may be the asker's own."""
        if len(paths) <= 2:
            return list(paths)
        named = [path for path in paths if name in path and stem(path) == name]
        first = [path for path in paths[:1] if name in self.layout.text(path)]
        likely = (path for path in paths[:_MAX_PACKAGE_FILES] if name in self._declared_in(path))
        return list(dict.fromkeys([*first, *(named or likely)]))


def _full_name(source: SourceFile, item: Import) -> str:
    separator = source.language.separators[0]
    if not item.name:
        return item.module
    return item.module + ("" if item.module.endswith(separator) else separator) + item.name


def _declared_type(source: SourceFile, variable: Use) -> Use | None:
    """The type of a variable that is bound once, where that line spells it out."""
    binders = (use.line for use in source.uses(variable.name) if use.role == "binds")
    lines = [line for line in binders if _share_function(source, line, variable.line)]
    if len(lines) != 1:
        return None
    name = rf"\b{variable.name}\b"
    found = re.search(
        rf"{name}(?:: *(?:&(?:mut )?)?| \*?){_TYPE}(?= *[,)=;<]|$)|{name} *:?= *(?:new |&)?{_TYPE}[({{]"
        rf"|{_TYPE}(?:<[^()]*>)? {name}",
        source.line(lines[0]),
    )
    package, _, kind = next(filter(None, found.groups())).rpartition(".") if found else ("", "", "")
    return variable._replace(name=kind, qualifier=package) if kind else None


def is_shadowed(source: SourceFile, use: Use) -> bool:
    """Whether a parameter or local variable may be what a bare name means here."""
    declared = {symbol.line for symbol in source.named(use.name) if not symbol.local}
    binders = (u.line for u in source.uses(use.name) if u.role == "binds" and u.line not in declared)
    return any(_share_function(source, line, use.line) for line in binders)


def _share_function(source: SourceFile, binding: int, line: int) -> bool:
    function = source.function_at(binding)
    return not function or function.holds(line)
