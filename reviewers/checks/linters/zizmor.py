"""GitHub workflows and actions, through zizmor."""

import re
from collections.abc import Iterator
from typing import Any

from reviewers.checks.linters.runner import LintedFiles, Linter
from reviewers.checks.scanning import FileVersion, Problem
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
    if _WORKFLOW.match(source.path):
        return True
    return bool(_ACTION.match(source.path)) and not source.is_fixture and "composite" in source.text


def _read_output(output: Any, files: LintedFiles) -> Iterator[Problem]:
    for item in output:
        audit = item["ident"]
        if audit not in _SEVERITY:
            continue
        if audit == _INJECTION and item["determinations"]["confidence"] != "High":
            continue
        location = next(each for each in item["locations"] if each["symbolic"]["kind"] == "Primary")
        source = files[location["symbolic"]["key"]["Local"]["verbatim_path"]]
        yield _problem(source, item, location)


def _problem(source: FileVersion, item: Any, location: Any) -> Problem:
    audit = item["ident"]
    span = location["concrete"]["location"]
    severity = _SEVERITY[audit]
    title = item["desc"][:1].upper() + item["desc"][1:]
    body = f"Reported by zizmor's audit `{audit}`: {location['symbolic']['annotation']}."
    if audit == _INJECTION:
        offsets = span["offset_span"]
        expression = source.text.encode()[offsets["start"] : offsets["end"]].decode(errors="replace")
        title = f"Code injection through `{expression}`"
        body += " Pass the value through `env:`, and quote the variable."
        if not _OUTSIDERS_TEXT.fullmatch(expression):
            severity = None
    first_line = span["start_point"]["row"] + 1
    last_line = span["end_point"]["row"] + 1
    lines = range(first_line, last_line + 1)
    return Problem(source, first_line, severity, title, body, related_lines=lines, category="security")


ZIZMOR = Linter(
    "zizmor",
    arguments=("--offline", "--no-config", "--no-exit-codes", "--strict-collection", "--format=json-v1"),
    wants=_runs_on_github,
    neutral_name=lambda source: "workflow.yml" if _WORKFLOW.match(source.path) else "action.yml",
    read_output=_read_output,
    rejection_message=b"failed to load file",
)
