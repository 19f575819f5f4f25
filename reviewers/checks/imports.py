"""Imports of modules and names that are not there."""

import posixpath
import re
from collections.abc import Iterator

from reviewers.base.filetypes import is_prose
from reviewers.base.text import printable
from reviewers.checks.breakage import BrokenUse, Cause
from reviewers.checks.results import CheckResult, Hint, proved
from reviewers.git.diff import FileDiff
from reviewers.graph.absence import may_be_built, verdict_on
from reviewers.graph.facts import EVERYTHING, Import
from reviewers.graph.graph import Graph
from reviewers.graph.languages import language_of
from reviewers.graph.layout import join, module_word, stem
from reviewers.graph.scopes import Home
from reviewers.graph.source import SourceFile

_MAX_FILES = 100  # for one module
_MAY_EXPORT_DEFAULT = re.compile(rb"\bdefault\b(?!:)|\bexports\b|\bexport ?=")
_EXPECTS_FAILURE = re.compile(
    r"^\s*try\b|suppress\(|raises\(|@ts-(expect-error|ignore)|type: ignore|^\s*#\s*(if|el|\[cfg)"
)


def lost_module(graph: Graph, file: FileDiff) -> tuple[Cause, list[BrokenUse]]:
    """The imports that found this file in the base, and find nothing now."""
    word = _import_word(file.old_path)
    paths = [path for path in graph.mentioning(word, file.old_path) if path != file.path]
    stale = [
        (source, item)
        for source in graph.sources(paths, _MAX_FILES)
        for item in source.imports
        if word in f"{item.module} {item.name}" and _lost(graph, source, item, file.old_path)
    ]
    sure = bool(stale) and not may_be_built(graph.head, file.old_path) and not _now_in_manifest(graph, word)
    sites = [
        BrokenUse(source.path, item.start, sure and not _is_guarded(source, item)) for source, item in stale
    ]
    name = printable(file.old_path)
    title = f"`{name}` is {file.status} but still imported"
    return Cause(file.path, 1, "LEFT", title, f"These still import `{name}`:"), sites


def _import_word(path: str) -> str:
    """Only in Rust do `lib` and `mod` stand for their folder."""
    named_for_itself = stem(path) in ("lib", "mod") and not path.endswith((".rs", ".go"))
    return stem(path) if named_for_itself else module_word(path)


def lost_default(graph: Graph, file: FileDiff) -> Iterator[tuple[Cause, list[BrokenUse]]]:
    """A default export has no name to search for, so its module's importers are read."""
    row = next((row for row in file.rows("-") if row.text.startswith("export default ")), None)
    after = graph.head.source(file.path) if row else None
    if not row or not after or after.root.has_error or _MAY_EXPORT_DEFAULT.search(after.content):
        return
    sites = [
        BrokenUse(source.path, item.start, not _is_guarded(source, item))
        for source in graph.sources(graph.mentioning(_import_word(file.path), file.path), _MAX_FILES)
        for item in source.imports
        if item.name == "default" and graph.head.locate(source, item.module)[:1] == [file.path]
    ]
    title = "The default export is removed but still imported"
    yield Cause(file.path, row.old or 1, "LEFT", title, "These still import it:"), sites


def _lost(graph: Graph, source: SourceFile, item: Import, path: str) -> bool:
    if path not in graph.base.files_of(source, item):
        return False
    package = graph.head.locate(source, item.module)
    if not package or path in graph.base.locate(source, item.module):
        return not package and not graph.head.submodule(source, item)
    return _lacks(graph, source, item)  # `from package import module`


def _lacks(graph: Graph, source: SourceFile, item: Import) -> bool:
    files = graph.head.locate(source, item.module)
    if not files or graph.head.submodule(source, item):
        return False
    return verdict_on(graph.head, Home(files, item.name, imported=True)) == "absent"


def _now_in_manifest(graph: Graph, word: str) -> bool:
    """A dependency or a build step may supply the module from now on."""
    others = (f for f in graph.change.files if not language_of(f.path) and not is_prose(f.path))
    return any(word in row.text for file in others for row in file.rows("+"))


def _is_guarded(source: SourceFile, item: Import) -> bool:
    return any(_EXPECTS_FAILURE.search(source.line(n)) for n in range(max(1, item.start - 3), item.start + 1))


def check_new(graph: Graph, told: set[tuple[str, str]]) -> Iterator[CheckResult]:
    """Imports that the change writes, or carries to another folder."""
    for file in {file.path: file for file in (*graph.change.reviewable, *graph.comparison.moved)}.values():
        source = graph.head.source(file.path)
        if not source or not source.language.checks_imports:
            continue
        before = graph.base.source(file.old_path)
        known = {(item.module, item.name) for item in before.imports} if before else set()
        for item in source.imports:
            if (item.module, item.name) not in known and (file.path, item.name) not in told:
                yield from _undefined(graph, source, item)
        if before and file.status == "renamed":
            yield from _left_behind(graph, before, source)


def _undefined(graph: Graph, source: SourceFile, item: Import) -> Iterator[CheckResult]:
    if not item.module or item.name in ("", "default", EVERYTHING) or not _lacks(graph, source, item):
        return
    module = graph.head.locate(source, item.module)[0]
    if stem(module) == "__init__":  # the name may be a submodule that has no Python file
        place = join(posixpath.dirname(module), item.name)
        if graph.head.layout.is_folder(place) or may_be_built(graph.head, f"{place}.py"):
            return
    title = f"`{item.name}` is imported, but `{printable(module)}` does not provide it"
    if _is_guarded(source, item) or item.name.startswith("__"):
        yield Hint(source.path, f"Line {item.start}: {title}.")
    else:
        line = source.line_of(item)
        yield proved(graph.change, "references", source.path, line, "high", title, "The import will fail.")


def _left_behind(graph: Graph, before: SourceFile, after: SourceFile) -> Iterator[CheckResult]:
    relative = {item.module: item for item in reversed(after.imports) if item.module.startswith(".")}
    for module, item in reversed(relative.items()):
        targets = graph.base.locate(before, module)
        if targets and targets[0] in graph.change.head and not graph.head.files_of(after, item):
            title = f"The import of `{printable(targets[0])}` no longer resolves after the move"
            body = "A relative import starts from the file's new folder."
            yield proved(graph.change, "references", after.path, item.start, "high", title, body)
