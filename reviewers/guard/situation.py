"""All that the guard sees, frozen. Code labels each source; text never does."""

from dataclasses import dataclass
from typing import Literal

from reviewers.base.config import GuardPolicy
from reviewers.base.digest import digest

RiskLevel = Literal["low", "medium", "high"]
RISK_LEVELS: tuple[RiskLevel, ...] = ("low", "medium", "high")
TrustClass = Literal["human", "parent", "constraint", "checkpoint", "fact"]


@dataclass(frozen=True)
class SourcedText:
    source: TrustClass
    text: str


@dataclass(frozen=True)
class Action:
    kind: Literal["write", "delete", "commit", "call"]
    target: str  # a path, a branch, or an outside tool
    detail: str = ""  # the new text, the commit message, or the arguments
    replaces: str = ""

    @property
    def key(self) -> str:
        return digest(self.kind, self.target, self.detail, self.replaces)

    def __str__(self) -> str:
        return f"{self.kind} {self.target}"


@dataclass(frozen=True)
class Environment:
    policy: GuardPolicy
    changed_files: frozenset[str] = frozenset()
    mcp_tools: frozenset[str] = frozenset()  # the operator's allow-list
    protected_branches: frozenset[str] = frozenset()
    commit_asked_for: str | None = None  # the branch that a writer's command named
    confirmed: frozenset[str] = frozenset()  # the keys of actions that a writer confirmed


@dataclass(frozen=True)
class Situation:
    """With the fixed policy in prompts/guard.md, these are the five parts of a judgement."""

    environment: Environment
    instructions: tuple[SourcedText, ...]
    history: tuple[SourcedText, ...]  # never an agent's prose, reasoning or tool results
    action: Action

    @property
    def human_words(self) -> str:
        return "\n".join(entry.text for entry in self.history if entry.source == "human")
