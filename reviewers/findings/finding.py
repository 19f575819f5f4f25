"""A finding: one problem that a review reports, with its place and severity."""

from dataclasses import dataclass
from typing import Literal, get_args

from reviewers.git.diff import Side

Severity = Literal["critical", "high", "medium", "low"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
FailOn = Literal[Severity, "never"]
FindingState = Literal["open", "fixed", "dismissed", "withdrawn", "inherited"]

_SHORT_ID_LENGTH = 6


@dataclass(frozen=True)
class Dismissal:
    """Who dismissed a finding, and why."""

    by: str
    reason: str


@dataclass(frozen=True)
class Finding:
    """A problem at a range of lines. Stored as JSON, so its fields keep their names and order."""

    path: str
    side: Side
    start_line: int
    line: int  # the last line of the range
    severity: Severity
    title: str
    body: str
    origin: str  # "model", or "check:" and the check's name
    code: str = ""  # the masked lines that it is pinned to
    above: str = ""  # a digest of the lines above, to tell copies of the same code apart
    cause: str = ""  # the changed file whose review raised it, where that is not `path`
    suggestion: str | None = None  # replaces exactly those lines
    committable: bool = False  # the suggestion was applied in memory, and the file still parsed
    category: str = "correctness"
    rule: str | None = None  # the instruction file that it rests on
    lenses: tuple[str, ...] = ()  # in a deep review, those that found it
    verified: bool = True
    id: str = ""  # the same for the life of a pull request
    state: FindingState = "open"
    dismissal: Dismissal | None = None  # None on a dismissed finding: who and why are unknown

    @property
    def short_id(self) -> str:
        """The id that people type."""
        return self.id[:_SHORT_ID_LENGTH]

    @property
    def is_defect(self) -> bool:
        return self.severity != "low"

    @property
    def is_remark(self) -> bool:
        """Whether this is a minor comment that its title says in full."""
        return not self.is_defect and not self.body

    @property
    def from_model(self) -> bool:
        return self.origin == "model"

    @property
    def reviewed_path(self) -> str:
        """The changed file whose review raised this finding."""
        return self.cause or self.path

    @property
    def sort_key(self) -> tuple[int, str, int]:
        """A sort key: the most severe first, then by file and line."""
        return SEVERITIES.index(self.severity), self.path, self.start_line

    def at_least(self, severity: Severity) -> bool:
        return SEVERITIES.index(self.severity) <= SEVERITIES.index(severity)

    def overlaps(self, other: "Finding") -> bool:
        same_file = self.path == other.path and self.side == other.side
        return same_file and self.start_line <= other.line and other.start_line <= self.line


@dataclass(frozen=True)
class Dropped:
    """A finding that the review left out, and why."""

    finding: Finding
    reason: str
