"""The impact plan: which changed symbols can break code that the diff does not show."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reviewers.base.filetypes import is_test
from reviewers.base.text import squeeze
from reviewers.graph.edits import Edit
from reviewers.graph.graph import Graph
from reviewers.graph.languages import kindred_extensions
from reviewers.graph.likelihood import likely_references

_MAX_RISKS = 30
_MANY_FILES = 4


@dataclass(frozen=True)
class Impact:
    symbol: str
    path: str
    why: tuple[str, ...]
    check: str
    related: tuple[str, ...]  # files that use it
    line: int = 0  # in the head; 0 once it is gone


class _Reason(NamedTuple):
    weight: int
    why: str
    check: str


# What in a function's text shows each kind of behaviour that its callers rely on.
_BEHAVIOURS = {
    _Reason(5, "async changed", "callers await it correctly"): re.compile(r"\b(?:async|suspend|yield)\b"),
    _Reason(4, "locking changed", "every path releases the lock, and callers do not hold it"): re.compile(
        r"(?i)\b(?:(?:r|un|run|try_?|unique_)?lock|acquire|synchronized|lock_guard) ?[(<]|with [\w.]*lock\b"
    ),
    _Reason(3, "errors changed", "callers handle what it now raises"): re.compile(
        r"\b(?:raise|throws?) +(?:new +)?[\w.]+|\b(?:panic|bail)!?\(|\bErr\([\w:]+"
    ),
    _Reason(2, "return changed", "callers cope with what it now returns"): re.compile(r"\breturn\b.*"),
}


def impact_plan(graph: Graph) -> tuple[Impact, ...]:
    judged = [(edit, list(_reasons(graph, edit))) for edit in graph.edits if _may_matter(graph, edit)]
    judged.sort(key=lambda pair: -_weight(pair[1]))
    risks = [found for edit, reasons in judged[:_MAX_RISKS] if (found := _risk(graph, edit, reasons))]
    return tuple(risk for _, risk in sorted(risks, key=lambda pair: -pair[0]))


def _may_matter(graph: Graph, edit: Edit) -> bool:
    """Something besides its definition must name it."""
    mentions = graph.words.find(edit.old.called_as, kindred_extensions(edit.file.path))
    return len(mentions) > (0 if edit.vanished else 1)


def _weight(reasons: list[_Reason]) -> int:
    return sum(reason.weight for reason in reasons)


def _risk(graph: Graph, edit: Edit, reasons: list[_Reason]) -> tuple[int, Impact] | None:
    if not reasons and (
        edit.old.kind == "type" or len(graph.mentioning(edit.old.called_as, edit.file.path)) < _MANY_FILES
    ):
        return None
    references = likely_references(graph, edit.sought)
    paths = tuple(dict.fromkeys(reference.use.path for reference in references))
    if len({reference.use.path for reference in references if reference.sure}) >= _MANY_FILES:
        reasons = [*reasons, _Reason(2, "many callers", "its callers still get the behaviour they rely on")]
    if not reasons or not (references or (edit.vanished and not is_test(edit.file.path))):
        return None
    why = tuple(reason.why for reason in reasons)
    check = "; ".join(reason.check for reason in reasons[:2])
    risk = Impact(edit.old.title, edit.file.path, why, check, paths, edit.new.line if edit.new else 0)
    return _weight(reasons) + len(paths) - 10 * is_test(edit.file.path), risk


def _reasons(graph: Graph, edit: Edit) -> Iterator[_Reason]:
    old, new = edit.old, edit.new
    before, after = graph.base.source(edit.file.old_path), graph.head.source(edit.file.path)
    if not (new and before and after):
        yield _Reason(8, "removed", "nothing still needs it here")
    elif edit.vanished:
        yield _Reason(8, f"renamed to {new.name}", "every use has the new name")
    elif old.kind == "function":
        if _header(before.header(old)) != _header(after.header(new)):
            yield _Reason(6, "signature changed", "callers and overrides fit its parameters and result")
        texts = before.header(old) + before.body(old), after.header(new) + after.body(new)
        for reason, pattern in _BEHAVIOURS.items():
            was, now = ({squeeze(found) for found in pattern.findall(text)} for text in texts)
            if was != now:
                yield reason
    elif old.kind == "value" and _header(before.header(old)) != _header(after.header(new)):
        yield _Reason(1, "value changed", "its users suit the new value")


def _header(text: str) -> str:
    """Without what a formatter may change."""
    return squeeze(text).replace(",)", ")")
