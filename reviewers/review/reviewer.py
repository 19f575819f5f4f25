"""The reviewer: what it is given, its state, and the tools through which it reports."""

import re
from asyncio import to_thread
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import FindingReported
from reviewers.agent.roles import READ_TOOLS, Role
from reviewers.agent.tools.paths import resolve_path
from reviewers.agent.tools.tool import ANY_CASE, FinalTool, OneLine, Prose, Tool, ToolError
from reviewers.base.secrets import mask
from reviewers.base.text import shorten
from reviewers.findings.anchor import Anchor, find_quote, pin
from reviewers.findings.finding import Candidate, Severity
from reviewers.findings.identity import are_twins
from reviewers.findings.suggestions import with_suggestion
from reviewers.git.diff import FileDiff
from reviewers.guard.guard import guard_for
from reviewers.review.units import Unit
from reviewers.subagents.state import SubagentState

_MAX_SUGGESTION_CHARACTERS = 6000
_REMARK = re.compile(r"`?(?P<path>.+?):(?P<line>\d{1,7})(?:-\d+)?`?[:\s—-]+(?P<title>.+)")


@dataclass(kw_only=True)
class ReviewerState(SubagentState):
    chunks: tuple[FileDiff, ...]  # the part of the diff that it reviews
    citable_rules: frozenset[str]  # the sources of the rules and skills that a finding may cite
    shown_for: Mapping[str, str]
    findings: list[Candidate]
    _announced: int = field(default=0, init=False)  # how many of the findings have had their event

    @property
    def own_paths(self) -> Collection[str]:
        return {chunk.path for chunk in self.chunks}

    def record(self, candidate: Candidate) -> bool:
        """Add a candidate. Returns False if it has been recorded already, at that severity or a higher."""
        if any(are_twins(candidate, other) and not candidate.is_worse_than(other) for other in self.findings):
            return False
        self.findings.append(candidate)
        return True

    def after_round(self, agent: str) -> None:
        for finding in self.findings[self._announced :]:
            self.context.emit(FindingReported(agent, finding))
        self._announced = len(self.findings)


@dataclass(frozen=True)
class Assignment:
    """What the reviewers of one unit are given."""

    unit: Unit
    brief: str
    shown_for: Mapping[
        str, str
    ]  # each file that the evidence or the impact plan names, and for which own one
    tokens: int  # for all of its agents together

    def new_state(self, context: AgentContext, budget: Budget, findings: list[Candidate]) -> ReviewerState:
        """The state for one reviewer. It adds to `findings` as it goes, so they outlive its failure."""
        rules = [rule.source for rule in context.config.instructions_for(*self.unit.paths)]
        skills = [skill.source for skill in context.config.skills]
        return ReviewerState(
            context,
            budget,
            allowed_files=set(self.shown_for),
            guard=guard_for(context),
            chunks=tuple(self.unit.chunks.values()),
            citable_rules=frozenset([*rules, *skills]),
            shown_for=self.shown_for,
            findings=findings,
        )


class ReportFinding(Tool[ReviewerState]):
    """Report one problem."""

    tool_name = "report_finding"
    delivers_work = True

    path: str
    quote: str
    severity: Annotated[Severity, ANY_CASE]
    title: OneLine = Field(min_length=1)
    body: Prose
    line: int | None = None
    category: Annotated[str, ANY_CASE] = Field(
        "correctness",
        json_schema_extra={"enum": ["correctness", "security", "performance", "maintainability"]},
    )
    suggestion: str | None = None
    rule: str | None = None

    def run(self, state: ReviewerState) -> str:
        path = resolve_path(state, self.path)
        anchor = find_quote(state.change, path, self.quote, self.line, state.chunks)
        if not anchor:
            raise ToolError("Rejected: that quote is not in that file. Copy consecutive lines exactly.")
        finding = replace(
            _candidate_at(state, path, anchor, self.severity, self.title, self.body),
            category=shorten(self.category, 30),
            rule=self.rule if self.rule in state.citable_rules else None,
        )
        if self.suggestion and len(self.suggestion) <= _MAX_SUGGESTION_CHARACTERS:
            finding = with_suggestion(finding, state.change, self.quote, mask(self.suggestion), anchor.whole)
        if not state.record(finding):
            return "Already recorded."
        state.accepted += 1
        return "Recorded."


class FinishReview(FinalTool[ReviewerState]):
    """End the review. summary: what the change does, in at most 15 words."""

    tool_name = "finish"

    summary: OneLine = ""
    remarks: list[OneLine] | None = None  # a line each: output tokens are where a review's time goes
    fixed: list[str] | None = None

    async def serve(self, state: ReviewerState) -> str:
        remarks = await to_thread(lambda: [_parse_remark(state, text) for text in self.remarks or ()])
        for remark in remarks:
            state.record(remark)
        if isinstance(state.conclusion, HandUp):  # one reply held both calls, and handing up wins
            return "Received."
        return await super().serve(state)


class HandUp(FinalTool[ReviewerState]):
    """Pass this unit to a stronger reviewer if its logic, concurrency or security is beyond you."""

    tool_name = "hand_up"

    reason: OneLine = ""


REVIEWER: Role[ReviewerState, FinishReview] = Role(
    "reviewer", (*READ_TOOLS, ReportFinding), final_tools=(FinishReview,)
)
# For the fast model, which may pass its unit to the capable one.
FAST_REVIEWER: Role[ReviewerState, FinishReview | HandUp] = Role(
    "reviewer", REVIEWER.tools, final_tools=(FinishReview, HandUp)
)


def _parse_remark(state: ReviewerState, text: str) -> Candidate:
    """Turn "path:line remark" into a finding of low severity, or refuse the call."""
    if match := _REMARK.fullmatch(text):
        path = resolve_path(state, match["path"])
        line = int(match["line"])
        if 1 <= line <= len(state.change.lines(path)):
            anchor = Anchor("RIGHT", line, line, whole=True)
            finding = _candidate_at(state, path, anchor, "low", match["title"], body="")
            return replace(finding, category="maintainability")
    raise ToolError(f'Each remark is "path:line remark", on a line of the new code. Not: {shorten(text, 60)}')


def _candidate_at(
    state: ReviewerState, path: str, anchor: Anchor, severity: Severity, title: str, body: str
) -> Candidate:
    """A candidate pinned to the anchor. One outside the reviewer's files is put down to one of them."""
    cause = "" if path in state.own_paths else state.shown_for.get(path, state.chunks[0].path)
    finding = Candidate(
        path, anchor.side, anchor.start, anchor.end, severity, title, body, origin="model", cause=cause
    )
    return pin(finding, state.change, anchor)
