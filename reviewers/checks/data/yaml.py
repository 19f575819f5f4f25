"""YAML as a stream of events: no tag is constructed and no alias is expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, cast

import yaml

from reviewers.checks.data.problems import MAX_NESTING, duplicate_key, is_template, syntax_error
from reviewers.checks.scanning import FileVersion, Problem
from reviewers.findings.finding import Severity

# libyaml reads YAML 1.1, where these are line breaks or forbidden. To git and most parsers they are text.
_ODD_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_STRICTER_THAN_OTHERS = re.compile(
    r"Unicode character escape|an anchor|tab character|tag|directive|unexpected ':'"
)
_NUMBER_OR_CONSTANT = re.compile(r"[-+.\d]+|true|false|null|~")


class _Key(NamedTuple):
    """A mapping's key. `1` and `"1"` differ in type; `a` and `"a"` do not."""

    text: str
    type: str


class _RepeatedKey(NamedTuple):
    text: str
    line: int
    earlier_line: int


@dataclass
class _Collection:
    """A mapping or sequence that is being read."""

    is_mapping: bool
    children: int = 0  # a mapping's keys and values alternate
    key_lines: dict[_Key, int] = field(default_factory=dict)


def scan_yaml(source: FileVersion) -> Iterator[Problem]:
    events = yaml.parse(_ODD_CHARACTER.sub("?", source.text), yaml.CBaseLoader)
    try:
        repeated = list(_repeated_keys(_reject_unknown_aliases(events)))
    except yaml.MarkedYAMLError as error:
        lines = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        reason = " ".join(part for part in (error.problem, error.context) if part)
        if "nesting depth" in reason:  # libyaml looks ahead, so it may reach its own limit first
            raise RecursionError from error
        yield syntax_error(source, "YAML", lines, reason, sure=not _STRICTER_THAN_OTHERS.search(reason))
        return
    if not repeated:
        return
    # A template may set a key once in each of its branches.
    severity: Severity | None = None if is_template(source) else "medium"
    for key in repeated:
        yield duplicate_key(source, key.text, line=key.line, earlier_line=key.earlier_line, severity=severity)


def _reject_unknown_aliases(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    """Pass the events on, and raise at an alias that has no anchor, as a loader would."""
    anchors = set()
    for event in events:
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            reason = f"no anchor named `{event.anchor}` comes before this alias"
            raise yaml.MarkedYAMLError(problem=reason, problem_mark=_start_mark(event))
        if isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
        yield event


def _repeated_keys(events: Iterator[yaml.Event]) -> Iterator[_RepeatedKey]:
    stack = [_Collection(is_mapping=False)]
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        elif isinstance(event, yaml.NodeEvent):
            parent = stack[-1]
            is_key = parent.is_mapping and parent.children % 2 == 0
            key = _comparable_key(event) if is_key else None
            if key:
                line = _start_mark(event).line + 1
                if key in parent.key_lines:
                    yield _RepeatedKey(key.text, line, earlier_line=parent.key_lines[key])
                parent.key_lines[key] = line
            parent.children += 1
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Collection(is_mapping=isinstance(event, yaml.MappingStartEvent)))
            if len(stack) > MAX_NESTING:
                raise RecursionError


def _start_mark(event: yaml.Event) -> yaml.Mark:
    return cast(yaml.Mark, event.start_mark)


def _comparable_key(event: yaml.NodeEvent) -> _Key | None:
    """Return the key, unless it may repeat: a merge key, an empty one, or one that is no scalar."""
    if not isinstance(event, yaml.ScalarEvent) or event.value in ("<<", ""):
        return None
    if event.tag:
        return _Key(event.value, f"tagged {event.tag}")
    if not event.style and _NUMBER_OR_CONSTANT.fullmatch(event.value):
        return _Key(event.value, "number or constant")
    return _Key(event.value, "string")
