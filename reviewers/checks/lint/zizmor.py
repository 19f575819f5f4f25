"""GitHub workflows and actions, through zizmor."""

import re
from collections.abc import Iterator
from typing import Any

from reviewers.checks.lint.runner import Files, Linter
from reviewers.checks.problems import Problem
from reviewers.checks.sources import FileVersion
from reviewers.findings.finding import Severity

_INJECTION = "template-injection"
_SEVERITY: dict[str, Severity | None] = {
    _INJECTION: "high",
    "insecure-commands": "medium",
    "unsound-condition": "medium",
    "unsound-ternary": "medium",
    "hardcoded-container-credentials": None,
    "dangerous-triggers": None,
    "github-env": None,
    "bot-conditions": None,
    "unsound-contains": None,
    "overprovisioned-secrets": None,
    "unredacted-secrets": None,
}
_WORKFLOW = re.compile(r"\.github/workflows/[^/]+\.ya?ml$")
_ACTION = re.compile(r"(.*/)?action\.ya?ml$")
# Text that someone without write access can choose. zizmor also counts inputs, tags and user names.
_OUTSIDERS_TEXT = re.compile(
    r"""github\.head_ref | github\.event\.(
        (issue|pull_request|discussion|comment|review)\.(title|body) | pull_request\.head\.(ref|label)
        | (workflow_run\.)?head_commit\.(message|author\.(name|email))
        | workflow_run\.(head_branch|display_title)
    )""",
    re.VERBOSE,
)


def _runs_on_github(source: FileVersion) -> bool:
    is_action = _ACTION.match(source.path) and not source.is_fixture and "composite" in source.text
    return bool(is_action or _WORKFLOW.match(source.path))


def _read(output: Any, files: Files) -> Iterator[Problem]:
    for item in output:
        audit = item["ident"]
        if audit not in _SEVERITY or (audit == _INJECTION and item["determinations"]["confidence"] != "High"):
            continue
        place = next(place for place in item["locations"] if place["symbolic"]["kind"] == "Primary")
        source = files[place["symbolic"]["key"]["Local"]["verbatim_path"]]
        yield _problem(source, item, place)


def _problem(source: FileVersion, item: Any, place: Any) -> Problem:
    span = place["concrete"]["location"]
    first, last = span["start_point"]["row"] + 1, span["end_point"]["row"] + 1
    title, severity = item["desc"][:1].upper() + item["desc"][1:], _SEVERITY[item["ident"]]
    body = f"Reported by zizmor's audit `{item['ident']}`: {place['symbolic']['annotation']}."
    if item["ident"] == _INJECTION:
        expression = source.text.encode()[span["offset_span"]["start"] : span["offset_span"]["end"]]
        context = expression.decode(errors="replace")
        title = f"Code injection through `{context}`"
        body += " Pass the value through `env:`, and quote the variable."
        severity = severity if _OUTSIDERS_TEXT.fullmatch(context) else None
    return Problem(source, first, severity, title, body, range(first, last + 1), category="security")


LINTER = Linter(
    "zizmor",
    arguments=("--offline", "--no-config", "--no-exit-codes", "--strict-collection", "--format=json-v1"),
    wants=_runs_on_github,
    neutral_name=lambda source: "workflow.yml" if _WORKFLOW.match(source.path) else "action.yml",
    read=_read,
    refusal=b"failed to load file",
)
