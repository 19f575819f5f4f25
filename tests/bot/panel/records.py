"""Runs to store without reviewing anything."""

import time

from reviewers.base.config import Size
from reviewers.findings.finding import Finding
from reviewers.review.recording import Run
from reviewers.review.report import Estimate, FileOutcome, History, Report


def a_finding(id="one", **changes):
    fields = {
        "path": "a.py",
        "side": "RIGHT",
        "start_line": 2,
        "line": 2,
        "code": "    return n / 0",
        "severity": "high",
        "title": "Divides by zero",
        "body": "Every call raises.",
        "origin": "model",
    }
    return Finding(id=id, **{"verified": True} | fields | changes)


def a_run(repo, findings=(), **changes):
    """Make a finished review of pull request 1. With `findings` None, it has no report."""
    started_at = changes.get("started_at", time.time())
    outcome = changes.get("outcome", "complete")
    fields = {"pull": 1, "outcome": outcome, "started_at": started_at, "finished_at": started_at + 20}
    if findings is not None:
        estimate = Estimate(Size(1, 1, 1, 1), (), 0, 0, 0, "token")
        files = (FileOutcome("a.py", "reviewed", "read"),)
        fields["report"] = Report(outcome, estimate, files, History(tuple(findings)))
    return Run(repo.full_name, "base..head", repo.id, repo.installation, **fields | changes)
