"""What a review tells its listeners as it goes. Progress displays and stored runs consume these."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reviewers.findings.finding import Finding
from reviewers.git.diff import Hunk, Side
from reviewers.guard.situation import RiskLevel, SourcedText
from reviewers.llm.model import Usage


@dataclass(frozen=True)
class PhaseStarted:
    phase: Literal["preflight", "checks", "review", "verify"]
    units: int = 0
    kind: Literal["phase"] = "phase"


@dataclass(frozen=True)
class UnitStarted:
    unit: str
    paths: tuple[str, ...]
    tier: str
    reason: str
    guidance: tuple[str, ...]  # the sources of the rules that it was given
    kind: Literal["unit_started"] = "unit_started"


@dataclass(frozen=True)
class UnitEnded:
    unit: str
    failure: str | None
    kind: Literal["unit_ended"] = "unit_ended"


@dataclass(frozen=True)
class AgentStarted:
    agent: str  # the name of its unit, if it works on one alone
    tier: Literal["capable", "fast"]  # of its model
    model: str
    kind: Literal["agent_started"] = "agent_started"


@dataclass(frozen=True)
class AgentEnded:
    agent: str
    failure: str | None
    kind: Literal["agent_ended"] = "agent_ended"


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: str
    refusal: str | None
    guidance: str | None = None  # the source of the rules that it loaded


@dataclass(frozen=True)
class RoundEnded:
    agent: str
    number: int
    tools: tuple[ToolUse, ...]
    warning: str | None
    kind: Literal["round"] = "round"


@dataclass(frozen=True)
class Spent:
    agent: str
    usage: Usage
    kind: Literal["usage"] = "usage"


@dataclass(frozen=True)
class Found:
    agent: str
    finding: Finding
    kind: Literal["finding"] = "finding"


@dataclass(frozen=True)
class GuardVerdict:
    """The guard's verdict on one action, with everything that it was told."""

    action: str
    outcome: Literal["allowed", "held", "denied", "error"]
    risk: RiskLevel
    reason: str
    by_model: bool
    sources: tuple[SourcedText, ...]
    kind: Literal["verdict"] = "verdict"


@dataclass(frozen=True)
class FindingExcerpt:
    """The masked rows of the diff around the lines of a finding, kept or dropped."""

    path: str
    side: Side
    start_line: int
    line: int
    code: str
    rows: Hunk
    kind: Literal["located"] = "located"


AgentEvent = AgentStarted | RoundEnded | Spent | Found | AgentEnded
Event = AgentEvent | GuardVerdict | PhaseStarted | UnitStarted | UnitEnded | FindingExcerpt
Listener = Callable[[Event], None]
