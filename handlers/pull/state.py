"""What is kept of a pull request between jobs. Stored formats: a new field needs a default."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from reviewers.base.config import Depth
from reviewers.findings.finding import FailOn, FindingState
from reviewers.fix.lead import Proposal
from reviewers.llm.model import Usage
from reviewers.review.report import History, Report
from reviewers.rules.schema import MAX_COMMENTS

Conclusion = Literal["success", "neutral", "skipped", "failure", "action_required"]


@dataclass(frozen=True)
class Verdict:
    conclusion: Conclusion
    title: str
    detail: str = ""  # Markdown


@dataclass(frozen=True)
class ReviewRequest:
    """What somebody, or a push, asked to have reviewed."""

    by: str | None = None  # None when nobody asked
    paths: tuple[str, ...] = ()
    depth: Depth | None = None
    fresh_since: float = 0  # results older than this are not reused
    token: str | None = None


@dataclass(frozen=True)
class Controls:
    """Signals to the running review. Written by `intake` alone, so they never wait behind it."""

    paused: bool = False
    stopped_at: float = 0
    moved_at: float = 0
    closed: bool = False  # for retention alone: a job asks GitHub
    closed_as_of: float = 0  # when the delivery that says so was sent
    switched_at: float = 0  # when `paused` was last set or cleared


@dataclass(frozen=True)
class OpenCheck:
    sha: str
    external_id: str
    id: int | None = None  # None until GitHub has confirmed it


@dataclass(frozen=True)
class Fix:
    """The latest `/review fix`, kept so that neither a crash nor a confirmation pays the model again."""

    job: str
    proposal: Proposal
    defects: int
    usage: Usage
    confirmed_by: str | None = None
    commit: str | None = None


@dataclass
class PullState:
    """Written only by the pull request's own jobs, which run one at a time."""

    version: tuple[str, str] | None = None  # the head commit and base branch that the rest describes
    job: str = ""
    run: str = ""
    request: ReviewRequest = field(default_factory=ReviewRequest)
    report: Report | None = None
    thoroughness: int = 0  # of that report: 0 without a model, then one more for each depth
    halt: Verdict | None = None  # why the report does not speak for this version
    excluded: bool = False  # the halt is the repository's own rule
    warning: Verdict | None = None  # what to say instead of a passing verdict
    settled: bool = False  # an automatic trigger has nothing to add
    waiting: bool = False  # for tomorrow's token allowance
    fail_on: FailOn = "never"
    max_comments: int = MAX_COMMENTS
    announced: list[str] = field(default_factory=list)  # defects that have had their chance of a thread
    threads: dict[str, str] = field(default_factory=dict)  # the state that each finding's thread shows
    status_comment: int | None = None
    open_check: OpenCheck | None = None
    answers: dict[str, int] = field(default_factory=dict)  # how many we gave, by thread
    fix: Fix | None = None

    def is_settled(self, version: tuple[str, str]) -> bool:
        return self.settled and self.version == version

    def restate(self, states: Mapping[str, FindingState]) -> None:
        """Give the findings with these ids a new state."""
        if self.report:
            findings = tuple(replace(f, state=states.get(f.id, f.state)) for f in self.history.findings)
            self.report = replace(self.report, history=replace(self.history, findings=findings))

    @property
    def history(self) -> History:
        return self.report.history if self.report else History()

    @property
    def head(self) -> str:
        return self.version[0] if self.version else ""
