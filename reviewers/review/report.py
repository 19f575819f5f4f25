from dataclasses import dataclass, field
from typing import Literal

from reviewers.base.config import Size
from reviewers.findings.finding import Dropped, FailOn, Finding
from reviewers.graph.impact import Impact
from reviewers.llm.model import Usage

ReportStatus = Literal["complete", "checks_only", "incomplete", "needs_confirmation"]
Outcome = Literal["reviewed", "checked", "skipped", "excluded", "not_reviewed"]


@dataclass(frozen=True)
class FileOutcome:
    path: str
    outcome: Outcome
    reason: str


@dataclass(frozen=True)
class Estimate:
    """The size and price of the work still to do, known before any of it is done."""

    size: Size
    exceeded: tuple[str, ...]  # the gate's limits that it passes, in words
    estimated_tokens: int
    estimated_cost: float | None
    ceiling: int
    token: str


@dataclass(frozen=True)
class History:
    """What earlier reviews of the same pull request have published."""

    findings: tuple[Finding, ...] = ()
    seen: dict[str, int] = field(default_factory=dict)  # reviewed changed lines, counted by digest
    commits: int = 0


@dataclass(frozen=True)
class Report:
    status: ReportStatus
    quote: Estimate
    files: tuple[FileOutcome, ...]
    history: History  # this review included: the input of the next
    summary: str = ""
    dropped: tuple[Dropped, ...] = ()
    plan: tuple[Impact, ...] = ()
    usage: Usage = Usage()

    @property
    def findings(self) -> list[Finding]:
        """The open ones, gravest first."""
        return sorted((f for f in self.history.findings if f.state == "open"), key=lambda f: f.rank)

    def fails(self, fail_on: FailOn) -> bool:
        return fail_on != "never" and any(finding.at_least(fail_on) for finding in self.findings)

    def files_that_are(self, *outcomes: Outcome) -> list[FileOutcome]:
        return [file for file in self.files if file.outcome in outcomes]
