"""YAML as a stream of events: no tag is constructed and no alias is expanded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import cast

import yaml

from reviewers.checks.formats.faults import DEEPEST, duplicate_key, is_template, syntax_error
from reviewers.checks.problems import Problem
from reviewers.checks.sources import FileVersion

# libyaml reads YAML 1.1, where these are line breaks or forbidden. To git and most parsers they are text.
_ODD_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_STRICTER_THAN_OTHERS = re.compile(
    r"Unicode character escape|an anchor|tab character|tag|directive|unexpected ':'"
)
_NUMBER_OR_CONSTANT = re.compile(r"[-+.\d]+|true|false|null|~")


@dataclass
class _Collection:
    is_mapping: bool
    children: int = 0
    keys: dict[tuple[str, object], int] = field(default_factory=dict)


def read(source: FileVersion) -> Iterator[Problem]:
    events = yaml.parse(_ODD_CHARACTER.sub("?", source.text), yaml.CBaseLoader)
    try:
        duplicates = list(_duplicates(_with_known_aliases(events)))
    except yaml.MarkedYAMLError as error:
        lines = [mark.line + 1 for mark in (error.problem_mark, error.context_mark) if mark]
        reason = " ".join(filter(None, (error.problem, error.context)))
        if "nesting depth" in reason:  # libyaml looks ahead, so it may reach its own limit first
            raise RecursionError from error
        yield syntax_error(source, "YAML", lines, reason, sure=not _STRICTER_THAN_OTHERS.search(reason))
        return
    # A template may set a key once in each of its branches.
    sure = duplicates and not is_template(source)
    for key, first, line in duplicates:
        yield duplicate_key(source, key, first, line, "medium" if sure else None)


def _with_known_aliases(events: Iterator[yaml.Event]) -> Iterator[yaml.Event]:
    anchors = set()
    for event in events:
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            reason = f"no anchor named `{event.anchor}` comes before this alias"
            raise yaml.MarkedYAMLError(problem=reason, problem_mark=_start(event))
        if isinstance(event, yaml.NodeEvent):
            anchors.add(event.anchor)
        yield event


def _duplicates(events: Iterator[yaml.Event]) -> Iterator[tuple[str, int, int]]:
    """Each repeated key, with its earlier line and its own."""
    stack = [_Collection(is_mapping=False)]
    for event in events:
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        elif isinstance(event, yaml.NodeEvent):
            parent = stack[-1]
            if parent.is_mapping and parent.children % 2 == 0 and (key := _key(event)):
                line = _start(event).line + 1
                if key in parent.keys:
                    yield key[0], parent.keys[key], line
                parent.keys[key] = line
            parent.children += 1
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Collection(isinstance(event, yaml.MappingStartEvent)))
            if len(stack) > DEEPEST:
                raise RecursionError


def _start(event: yaml.Event) -> yaml.Mark:
    return cast(yaml.Mark, event.start_mark)


def _key(event: yaml.NodeEvent) -> tuple[str, object] | None:
    """A key's text and type: `1` and `"1"` differ, `a` and `"a"` do not. Merge keys may repeat."""
    if not isinstance(event, yaml.ScalarEvent) or event.value in ("<<", ""):
        return None
    return event.value, event.tag or bool(not event.style and _NUMBER_OR_CONSTANT.fullmatch(event.value))
