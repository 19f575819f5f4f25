"""Runs to store without reviewing anything."""

import time

from reviewers.base.config import Size
from reviewers.findings.finding import Finding
from reviewers.review.recording import Run
from reviewers.review.report import Estimate, FileOutcome, History, Report


def a_finding(id="one", **changes):
    place = {"path": "a.py", "side": "RIGHT", "start_line": 2, "line": 2, "code": "    return n / 0"}
    words = {"severity": "high", "title": "Divides by zero", "body": "Every call raises.", "origin": "model"}
    return Finding(id=id, **place | words | changes)


def a_run(repo, findings=(), **changes):
    """With `findings` None, it has no report."""
    quote, files = (
        Estimate(Size(1, 1, 1, 1), (), 0, 0, 0, "token"),
        (FileOutcome("a.py", "reviewed", "read"),),
    )
    started_at = changes.get("started_at", time.time())
    fields = {"pull": 1, "outcome": "complete", "started_at": started_at, "finished_at": started_at + 20}
    if findings is not None:
        fields["report"] = Report(changes.get("outcome", "complete"), quote, files, History(tuple(findings)))
    return Run(repo.full_name, "base..head", repo.id, repo.installation, **fields | changes)
