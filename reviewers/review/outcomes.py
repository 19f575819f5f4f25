"""Accounting for every changed file."""

from collections import Counter
from collections.abc import Mapping

from reviewers.git.diff import FileDiff
from reviewers.review.cache import ChunkResult
from reviewers.review.chunks import weight
from reviewers.review.report import FileOutcome, ReportStatus
from reviewers.review.units import WorkPlan


def file_outcomes(
    work: WorkPlan, results: Mapping[str, ChunkResult], check_failures: Mapping[str, str], *, had_model: bool
) -> tuple[FileOutcome, ...]:
    """A piece with no result was stopped by the gate."""
    failures = dict(check_failures)
    for key, piece in work.pieces.items():
        if failure := (results[key].failure if key in results else "awaiting confirmation"):
            failures[piece.path] = failure
    read_now = {piece.path for piece in work.remaining}

    def outcome(file: FileDiff) -> FileOutcome:
        if file.skipped:
            return FileOutcome(file.path, "skipped", file.skipped)
        if not file.in_scope:
            return FileOutcome(file.path, "excluded", "outside the requested paths")
        if file.path in failures:
            return FileOutcome(file.path, "not_reviewed", failures[file.path])
        if not had_model:
            return FileOutcome(file.path, "checked", "model-free checks only")
        return FileOutcome(
            file.path, "reviewed", "read" if file.path in read_now else "unchanged since it was read"
        )

    return tuple(map(outcome, work.change.files))


def status_of(files: tuple[FileOutcome, ...], *, had_model: bool) -> ReportStatus:
    if any(file.outcome == "not_reviewed" for file in files):
        return "incomplete"
    return "complete" if had_model else "checks_only"


def summary_of(work: WorkPlan, results: Mapping[str, ChunkResult]) -> str:
    """What the reviewers of the two largest parts said that those parts do."""
    sizes = Counter[str]()
    for key, result in results.items():
        if result.summary:
            sizes[result.summary] += weight(work.pieces[key])
    return " ".join(summary for summary, _ in sizes.most_common(2))
