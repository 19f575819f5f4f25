"""The tool with which the verifier and the investigators give their verdicts on candidates."""

from dataclasses import replace
from typing import Annotated, Literal

from reviewers.agent.state import AgentState
from reviewers.agent.tools.arguments import ToolArguments
from reviewers.agent.tools.tool import ANY_CASE, FinalTool, OneLine
from reviewers.findings.finding import Candidate, Dropped, Ruling


class CandidateVerdict(ToolArguments):
    id: int  # the candidate's number in the brief, from 1
    verdict: Annotated[Literal["critical", "high", "medium", "low", "noise"], ANY_CASE]
    reason: OneLine = ""
    duplicate_of: int | None = None
    distinct: bool = False  # it shares its lines with a problem already reported, but is another one

    def apply_to(self, candidate: Candidate) -> Ruling:
        if self.verdict == "noise":
            return Dropped(candidate.as_candidate(), self.reason or "the verifier found it to be noise")
        return replace(candidate, severity=self.verdict).rated(verified=True, distinct=self.distinct)


class GiveVerdicts(FinalTool[AgentState]):
    """Give your verdicts on the candidates."""

    tool_name = "rule"

    verdicts: list[CandidateVerdict]
