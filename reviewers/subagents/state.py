"""The state of an agent that can load skills and take guarded actions."""

from dataclasses import dataclass, field

from reviewers.agent.state import AgentState
from reviewers.guard.guard import Guard


@dataclass(kw_only=True)
class SubagentState(AgentState):
    guard: Guard
    missing_skills: set[str] = field(default_factory=set, init=False)  # names that it asked for in vain
