"""A report for other programs. Both formats are public: see docs/cli.md."""

import json
import os
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from reviewers.base.text import printable
from reviewers.findings.finding import Finding
from reviewers.review.report import Report

_FIELDS = ("path", "side", "start_line", "line", "severity", "title", "body", "origin")
_MORE_FIELDS = ("id", "category", "code", "suggestion", "rule", "lenses", "verified")
_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


def as_json(report: Report) -> str:
    price = report.quote
    return json.dumps(
        {
            "status": report.status,
            "confirm_token": price.token if report.status == "needs_confirmation" else None,
            "summary": report.summary,
            "findings": [_plain(finding) for finding in report.findings],
            "dropped": [_plain(noise.finding) | {"reason": noise.reason} for noise in report.dropped],
            "files": [asdict(file) for file in report.files],
            "size": asdict(price.size),
            "estimate": {
                "tokens": price.estimated_tokens,
                "cost": price.estimated_cost,
                "ceiling": price.ceiling,
            },
            "usage": asdict(report.usage) | {"total_tokens": report.usage.tokens},
        },
        indent=2,
    )


def _plain(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in (*_FIELDS, *_MORE_FIELDS)}


def as_sarif(report: Report) -> str:
    unread = report.files_that_are("not_reviewed")
    notes = [f"{printable(file.path)} was not reviewed: {file.reason}" for file in unread]
    if report.status == "needs_confirmation":
        notes = [f"The change is large; run again with --confirm {report.quote.token}"]
    invocation = {
        "executionSuccessful": not notes,
        "toolExecutionNotifications": [{"level": "error", "message": {"text": note}} for note in notes],
    }
    run = {
        "tool": {
            "driver": {
                "name": "Linepin",
                "rules": [{"id": r} for r in sorted({f.origin for f in report.findings})],
            }
        },
        "invocations": [invocation],
        "results": [_sarif_result(finding) for finding in report.findings],
        "properties": {"status": report.status},
    }
    return json.dumps(
        {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]},
        indent=2,
    )


def _sarif_result(finding: Finding) -> dict[str, Any]:
    location: dict[str, Any] = {"artifactLocation": {"uri": quote(os.fsencode(finding.path))}}
    text = f"{finding.title}\n\n{finding.body}"
    if finding.side == "RIGHT":
        location["region"] = {"startLine": finding.start_line, "endLine": finding.line}
    else:  # SARIF has no place for a line that no longer exists
        text += f"\n\nAt removed line {finding.start_line}."
    return {
        "ruleId": finding.origin,
        "level": _LEVELS[finding.severity],
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},  # brackets would make links
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"linepin/v1": finding.id},
    }
