"""The tool with which the verifier and the investigators give their verdicts on candidates."""

from typing import Annotated, Literal

from pydantic import BaseModel

from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import ANY_CASE, FinalTool, OneLine


class CandidateVerdict(BaseModel):
    id: int  # the candidate's number in the brief, from 1
    verdict: Annotated[Literal["critical", "high", "medium", "low", "noise"], ANY_CASE]
    reason: OneLine = ""
    duplicate_of: int | None = None


class GiveVerdicts(FinalTool[AgentState]):
    """Give your verdicts on the candidates."""

    tool_name = "rule"

    verdicts: list[CandidateVerdict]
