"""Syntax errors and duplicate keys in JSON, YAML and TOML."""

import posixpath
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace

from reviewers.base.filetypes import is_test
from reviewers.change.change import Change
from reviewers.checks.formats import json, toml, yaml
from reviewers.checks.problems import Problem, Scanned, introduced, unreadable
from reviewers.checks.results import CheckResult, Unchecked
from reviewers.checks.sources import FileVersion

SECONDS = 20
_READERS = {
    ".json": json.read,
    ".jsonc": json.read,
    ".jsonl": json.read_lines,
    ".ndjson": json.read_lines,
    ".yaml": yaml.read,
    ".yml": yaml.read,
    ".toml": toml.read,
}
_TEMPLATE_PATH = re.compile(r"(^|/)templates?/|\{\{|\.(tmpl|tpl|template|j2|jinja2?)\.\w+$")


def check(change: Change) -> Iterator[CheckResult]:
    return introduced(change, "data", _is_data, _scan)


def _suffix(source: FileVersion) -> str:
    return posixpath.splitext(source.path)[1].lower()


def _is_data(source: FileVersion) -> bool:
    """A template is not data until it is rendered."""
    return _suffix(source) in _READERS and not (
        _TEMPLATE_PATH.search(source.path) and re.search(r"(?<!\$)\{[{%]|<%", source.text)
    )


def _scan(sources: Sequence[FileVersion]) -> Iterator[Scanned]:
    deadline = time.monotonic() + SECONDS
    for source in sources:
        if source.obstacle:
            yield unreadable(source, "a parser", source.obstacle)
        elif time.monotonic() > deadline:
            yield Unchecked(source.path, "its syntax was not checked: time ran out")
        else:
            try:
                yield from _problems(source)
            except RecursionError:
                yield unreadable(source, "a parser", "it is nested too deeply")


def _problems(source: FileVersion) -> Iterator[Problem]:
    problems = _READERS[_suffix(source)](source)
    # Tests keep broken data under any name.
    return (replace(problem, severity=None) for problem in problems) if is_test(source.path) else problems
