"""Tools through which subagents hand in their work."""

import re
from asyncio import to_thread
from dataclasses import replace
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool, Tool, ToolError
from reviewers.base.secrets import mask
from reviewers.base.text import shorten
from reviewers.findings.anchor import Anchor, find_quote, pin
from reviewers.findings.finding import Finding, Severity
from reviewers.findings.suggestions import with_suggestion

Prose = Annotated[str, AfterValidator(lambda text: shorten(mask(text.strip()), 3000))]
Line = Annotated[str, AfterValidator(lambda text: shorten(" ".join(mask(text).split()), 300))]
_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
_LONGEST_SUGGESTION = 6000
_REMARK = re.compile(r"`?(.+?):(\d{1,7})(?:-\d+)?`?[:\s—-]+(.+)")


class ReportFinding(Tool):
    """Report one problem."""

    reports = True

    path: str
    quote: str
    severity: Annotated[Severity, _AnyCase]
    title: Line = Field(min_length=1)
    body: Prose
    line: int | None = None
    category: Annotated[str, _AnyCase] = Field(
        "correctness",
        json_schema_extra={"enum": ["correctness", "security", "performance", "maintainability"]},
    )
    suggestion: str | None = None
    rule: str | None = None

    def run(self, state: AgentState) -> str:
        change, path = state.change, state.locate(self.path)
        anchor = find_quote(change, path, self.quote, self.line, state.pieces)
        if not anchor:
            raise ToolError("Rejected: that quote is not in that file. Copy consecutive lines exactly.")
        finding = replace(
            _placed(state, path, anchor, self.severity, self.title),
            body=self.body,
            category=shorten(self.category, 30),
            rule=self.rule if self.rule in state.rules else None,
        )
        if self.suggestion and len(self.suggestion) <= _LONGEST_SUGGESTION:
            finding = with_suggestion(finding, change, self.quote, mask(self.suggestion), anchor.whole)
        return "Recorded." if state.record(finding) else "Already recorded."


class Finish(FinalTool):
    """End the review. summary: what the change does, in at most 15 words."""

    summary: Line = ""
    remarks: list[Line] | None = None  # a line each: output tokens are where a review's time goes
    fixed: list[str] | None = None

    async def serve(self, state: AgentState) -> str:
        for finding in await to_thread(lambda: [_remark(state, text) for text in self.remarks or ()]):
            state.record(finding)
        return "Received." if isinstance(state.conclusion, HandUp) else await super().serve(state)


def _remark(state: AgentState, text: str) -> Finding:
    match = _REMARK.fullmatch(text)
    path, line = (state.locate(match[1]), int(match[2])) if match else ("", 0)
    if not match or not 1 <= line <= len(state.change.lines(path)):
        raise ToolError(
            f'Each remark is "path:line remark", on a line of the new code. Not: {shorten(text, 60)}'
        )
    finding = _placed(state, path, Anchor("RIGHT", line, line, whole=True), "low", match[3])
    return replace(finding, category="maintainability")


def _placed(state: AgentState, path: str, anchor: Anchor, severity: Severity, title: str) -> Finding:
    own = [piece.path for piece in state.pieces]
    cause = "" if path in own or not own else own[0]
    finding = Finding(path, anchor.side, anchor.start, anchor.end, severity, title, "", "model", cause=cause)
    return pin(finding, state.change, anchor)


class HandUp(FinalTool):
    """Pass this unit to a stronger reviewer if its logic, concurrency or security is beyond you."""

    reason: Line = ""


class CandidateVerdict(BaseModel):
    id: int
    verdict: Annotated[Literal["critical", "high", "medium", "low", "noise"], _AnyCase]
    reason: Line = ""
    duplicate_of: int | None = None


class Rule(FinalTool):
    """Give the verdicts."""

    verdicts: list[CandidateVerdict]


class Answer(FinalTool):
    """Reply to the maintainer."""

    text: Prose = ""
    withdraw: bool = False
