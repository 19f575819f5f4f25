"""Calls that fitted a function's old parameters and do not fit its new ones."""

import re
from collections.abc import Iterator

from reviewers.change.change import Change
from reviewers.checks.breakage import BrokenUse, Cause, Reporter
from reviewers.checks.owners import names_sole_owner
from reviewers.checks.results import CheckResult
from reviewers.graph.calls import RECEIVER, misfit
from reviewers.graph.edits import Edit
from reviewers.graph.facts import Reference, Symbol, Use
from reviewers.graph.graph import Graph
from reviewers.graph.likelihood import likely_references
from reviewers.graph.source import SourceFile

_MAX_FILES = 60  # for one function
# Any other decorator may supply or swallow arguments.
_DECORATOR = re.compile(r"(?m)^\s*@(?!(staticmethod|classmethod|override|(functools\.)?(lru_)?cache)\b)")
_MAY_BE_LEFT_OUT = re.compile(r"#\[cfg|: (\w+ \| )*void\s*[,)|]")  # Rust, TypeScript
_STATIC = re.compile(r"\bstatic\b|def self\.")


def check(graph: Graph) -> Iterator[CheckResult]:
    reporter = Reporter(graph.change, "signatures")
    for edit in graph.edits:
        old, new = edit.old, edit.sought
        if old.parameters is None or new.parameters in (None, old.parameters):
            continue
        home = graph.head.source(new.path)
        if home and home.language.arity != "overloaded":
            references = likely_references(graph, new, _MAX_FILES)
            sites = [site for found in references for site in _broken(graph, edit, home, new, found)]
            yield from reporter.report(_cause(graph.change, old, new), sites)


def _cause(change: Change, old: Symbol, new: Symbol) -> Cause:
    """The header's first new line, or else its first lost one."""
    title = f"Calls of `{new.title}` no longer fit its parameters"
    advice = "Update these, or keep the old form working:"
    before = dict(enumerate(change.base.lines(old.path)[old.line - 1 : old.header_end], old.line))
    after = dict(enumerate(change.head.lines(new.path)[new.line - 1 : new.header_end], new.line))
    if added := [line for line, text in after.items() if text not in before.values()]:
        return Cause(new.path, added[0], "RIGHT", title, advice)
    removed = (line for line, text in before.items() if text not in after.values())
    return Cause(new.path, next(removed, old.line), "LEFT", title, advice)


def _broken(
    graph: Graph, edit: Edit, home: SourceFile, new: Symbol, reference: Reference
) -> Iterator[BrokenUse]:
    use, sure = reference
    caller = graph.head.source(use.path)
    problem = _misfit(home, new, use)
    if not caller or not problem or _misfit(home, edit.old, use):
        return
    if not sure and any(not _misfit(home, other, use) for other, _ in graph.definitions(caller, use)):
        return
    plain = _is_plain(home, new) and "loose" not in (home.language.arity, caller.language.arity)
    expected = re.search(
        r"raises\(|assertRaises|@ts-(expect-error|ignore)", caller.line(max(1, use.line - 1))
    )
    alone = len({symbol.path for symbol in graph.head.resolve(caller, use) or ()}) == 1
    static = bool(_STATIC.search(home.header(new))) and names_sole_owner(graph, caller, use, new)
    yield BrokenUse(use.path, use.line, (static or (sure and alone)) and plain and not expected, problem)


def _is_plain(home: SourceFile, function: Symbol) -> bool:
    """One definition that says all there is to say about its parameters."""
    versions = [symbol for symbol in home.named(function.name) if symbol.owner == function.owner]
    rebound = any(item.module for item in home.imported_as(function.name)) and not function.owner
    agree = all(symbol.parameters == function.parameters for symbol in versions)
    header = home.header(function)
    return agree and not (rebound or _DECORATOR.search(header) or _MAY_BE_LEFT_OUT.search(header))


def _declares_receiver(home: SourceFile, function: Symbol) -> bool:
    """Elsewhere `self` is a parameter's name or type like any other."""
    if home.language.family == "javascript":
        return bool(re.search(r"\(\s*this\b", home.header(function)))
    return bool(function.owner) and home.language.family in ("python", "rust")


def _misfit(home: SourceFile, function: Symbol, use: Use) -> str | None:
    parameters, call = function.parameters, use.arguments
    if parameters is None or not call or not call.countable:
        return None
    if parameters and parameters[0].name == RECEIVER and _declares_receiver(home, function):
        passed_by_hand = use.qualifier in (function.owner, "Self") and "@classmethod" not in home.header(
            function
        )
        parameters = parameters if passed_by_hand and use.name == function.name else parameters[1:]
    if (
        call.named
        and not any(p.variadic or not p.positional for p in parameters)
        and home.language.family == "ruby"
    ):
        return None  # the keywords become one hash
    return misfit(parameters, call, extra_allowed=home.language.arity == "at least")
