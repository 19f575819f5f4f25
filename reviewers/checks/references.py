"""Names that the change takes away while code still uses them."""

import re
from collections import Counter
from collections.abc import Iterator
from heapq import nlargest
from itertools import islice

from reviewers.base.text import printable
from reviewers.checks import imports
from reviewers.checks.breakage import BrokenUse, Cause, Reporter
from reviewers.checks.owners import names_sole_owner
from reviewers.checks.results import CheckResult
from reviewers.git.diff import FileDiff, Row
from reviewers.graph.absence import verdict_on
from reviewers.graph.declarations import declared_in
from reviewers.graph.edits import Edit, Loss
from reviewers.graph.facts import EVERYTHING, Symbol, Use, is_compound
from reviewers.graph.graph import Graph
from reviewers.graph.scopes import Home, Scopes, is_shadowed
from reviewers.graph.source import SourceFile

_MAX_FILES = 60  # for one name
_MAX_ROWS = 5000
_ADVICE = "These still use `{}`:"
_PLAIN_CLASS = re.compile(r"(\w+ )*class \w+\s*:?\s*")


def check(graph: Graph) -> Iterator[CheckResult]:
    reporter = Reporter(graph.change, "references")
    told: set[tuple[str, str]] = set()  # files, and a name or module that they were said to miss
    for file in graph.comparison.moved:
        cause, sites = imports.lost_module(graph, file)
        told |= {(site.path, file.path) for site in sites}
        yield from reporter.report(cause, sites)
    for name, cause, sites in _lost_names(graph):
        sites = [site for site in sites if told.isdisjoint({(site.path, name), (site.path, cause.path)})]
        told |= {(site.path, name) for site in sites}
        yield from reporter.report(cause, sites)
    for file in graph.change.reviewable:
        for cause, sites in imports.lost_default(graph, file):
            yield from reporter.report(cause, sites)
    yield from imports.check_new(graph, told)


def _lost_names(graph: Graph) -> Iterator[tuple[str, Cause, list[BrokenUse]]]:
    vanished = {(edit.file.path, edit.old.title): edit for edit in graph.edits if edit.vanished}
    # A definition explains more than an import that was dropped along with it.
    for loss in sorted(graph.comparison.losses, key=lambda loss: (loss.file.path, loss.name) not in vanished):
        if sites := list(_stale_by_scope(graph, loss)):
            edit = vanished.pop((loss.file.path, loss.name), None)
            if loss.file.reviewable:
                yield loss.name, _cause(loss.file, loss.name, loss.line, edit), sites
            else:
                yield from ((loss.name, cause, sites) for cause in _cause_of_generated(graph, loss))
    removed_words = Counter(word for file in graph.change.reviewable for word in _words(file))
    for edit in vanished.values():
        if sites := _stale_by_name(graph, edit, removed_words[edit.old.name] > 1):
            yield edit.old.name, _cause(edit.file, edit.old.title, edit.old.line, edit), sites


def _cause(file: FileDiff, name: str, line: int, edit: Edit | None) -> Cause:
    what = "no longer imported or exported here"
    if edit:
        what = f"renamed to `{edit.new.name}`" if edit.new else "removed"
    return Cause(file.path, line, "LEFT", f"`{name}` is {what} but still used", _ADVICE.format(name))


def _cause_of_generated(graph: Graph, loss: Loss) -> list[Cause]:
    """A generated file has no lines to pin to. The changed line most like the name is what generated it."""

    def likeness(row: Row) -> tuple[int, bool]:
        shared = (word for word in re.findall(r"\w+", row.text[:300]) if word in loss.name)
        return max(map(len, shared), default=0), row.kind == "-"

    rows = ((file, row) for file in graph.change.reviewable for row in file.rows("+-"))
    title = f"`{loss.name}` is no longer generated in `{printable(loss.file.path)}` but still used"
    return [
        Cause(
            file.path,
            row.new or row.old or 1,
            "RIGHT" if row.new else "LEFT",
            title,
            _ADVICE.format(loss.name),
        )
        for file, row in nlargest(1, islice(rows, _MAX_ROWS), key=lambda pair: likeness(pair[1]))
    ]


def _stale_by_scope(graph: Graph, loss: Loss) -> Iterator[BrokenUse]:
    """Uses that led through the changed file in the base, and lead nowhere now."""
    for source in graph.users_of(loss.name, loss.file.old_path, _MAX_FILES):
        for use in source.uses(loss.name):
            is_local = use.role == "reads" and not use.qualifier and is_shadowed(source, use)
            if use.role in ("imports", "reads") and not is_local and _led_through(graph, loss, source, use):
                yield from _judge(graph, source, use)


def _led_through(graph: Graph, loss: Loss, source: SourceFile, use: Use) -> bool:
    if not (was := graph.base.home(source, use)):
        return False
    paths = [loss.file.old_path if path == loss.file.path else path for path in was.paths]
    trail = (found.path for found, _ in graph.base.trail(paths, was.name))
    return loss.file.old_path in trail and bool(graph.base.lookup(paths, was.name))


def _judge(graph: Graph, source: SourceFile, use: Use) -> Iterator[BrokenUse]:
    now = graph.head.home(source, use)
    if not now or (not now.paths and use.name in source.language.builtins):
        return
    if not now.imported and (source.language.scope == "program" or graph.head.resolve(source, use)):
        return
    verdict = verdict_on(graph.head, now)
    if verdict == "foreign" and is_compound(use.name) and not _adds_wildcard(graph, now):
        verdict = "absent"  # the name was ours while those imports were already there
    if verdict != "provided":
        doubtful = not now.paths or (not now.imported and _may_be_ambient(graph, source, use))
        yield BrokenUse(use.path, use.line, verdict == "absent" and not doubtful)


def _adds_wildcard(graph: Graph, home: Home) -> bool:
    def wildcards(scopes: Scopes) -> set[str]:
        sources = (source for source, _ in scopes.trail(home.paths, home.name))
        return {item.module for source in sources for item in source.imports if item.name == EVERYTHING}

    return not wildcards(graph.head) <= wildcards(graph.base)


def _may_be_ambient(graph: Graph, source: SourceFile, use: Use) -> bool:
    """Macros, the globals of scripts, inherited members and a package's other folders need no import."""
    others = graph.sources(graph.mentioning(use.name, source.path), _MAX_FILES)
    reaches_far = not source.imports or source.language.implicit_self
    return any(
        reaches_far or _is_ambient(other, symbol) for other in others for symbol in other.named(use.name)
    )


def _is_ambient(source: SourceFile, symbol: Symbol) -> bool:
    return source.header(symbol).startswith(("macro_rules", "declare")) or source.path.endswith(".d.ts")


def _stale_by_name(graph: Graph, edit: Edit, other_uses_dropped: bool) -> list[BrokenUse]:
    """Where scopes cannot tell, the name must be gone from the whole repository."""
    old = edit.old
    paths = graph.mentioning(old.name, old.path)
    if len(paths) > _MAX_FILES or old.called_as != old.name:
        return []
    sources = list(graph.sources(paths, _MAX_FILES))
    if len(sources) < len(paths) or any(_may_define(graph, source, old.name) for source in sources):
        return []
    if any(source.path == edit.file.path and source.root.has_error for source in sources):
        return []  # the definition may only have become one that the grammar cannot read
    # A library or a base class may take over a name that is simply dropped.
    retired = bool(edit.new) or (other_uses_dropped and is_compound(old.name))
    uses = [reference.use for reference in graph.references(old, _MAX_FILES)]
    sites = (BrokenUse(use.path, use.line, _surely_means(graph, use, old, retired)) for use in uses)
    return [site for site in sites if site.sure or is_compound(old.name)]


def _may_define(graph: Graph, source: SourceFile, name: str) -> bool:
    word = re.escape(name)
    # An included header that is named after it defines nothing by that.
    assigned_or_quoted = rf"""[.>]{word}\s*(:[^=\n]*)?=[^=>]|(['"]|[^:]:){word}\b(?!\.[ch]\w*")"""
    return (
        bool(source.named(name))
        or any(use.role in ("binds", "label") for use in source.uses(name))
        or (source.root.has_error and name in declared_in(graph.change.head, source.path))
        or bool(re.search(assigned_or_quoted.encode(), source.content))
    )


def _surely_means(graph: Graph, use: Use, old: Symbol, retired: bool) -> bool:
    source = graph.head.source(use.path)
    if not source or source.may_conjure(use.name):
        return False
    if not old.owner:
        return retired and not use.qualifier
    if not use.qualifier and source.imported_as(use.name):  # now another type's member
        return False
    by_name = (old.path, old.owner) if names_sole_owner(graph, source, use, old) else ("", "")
    path, owner = graph.head.owner_of(source, use) or by_name
    home = graph.head.source(path)
    if not home or owner != old.owner or home.may_conjure(use.name):
        return False
    return retired or any(_inherits_nothing(home, symbol) for symbol in home.named(owner))


def _inherits_nothing(source: SourceFile, owner: Symbol) -> bool:
    header = source.header(owner)
    mixes_in = re.search(r"(?m)^\s*(include|extend|prepend|use) |__getattr__|setattr\(", source.body(owner))
    return bool(_PLAIN_CLASS.fullmatch(header)) and "partial" not in header and not mixes_in


def _words(file: FileDiff) -> Iterator[str]:
    return (word for row in file.rows("-") for word in set(re.findall(r"\w+", row.text)))
