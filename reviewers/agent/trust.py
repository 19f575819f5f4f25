"""How far a text is trusted, and how risky an action is. The guard's verdicts are given in these terms."""

from dataclasses import dataclass
from typing import Literal, get_args

RiskLevel = Literal["low", "medium", "high"]
RISK_LEVELS: tuple[RiskLevel, ...] = get_args(RiskLevel)  # the lowest first

TrustClass = Literal[
    "human",  # a writer's own words: the only class that can authorise an action
    "parent",  # a lead's task for its subagent: may narrow what a human allowed
    "constraint",  # the repository's rules: only restrict
    "checkpoint",  # the findings to fix: only inform
    "fact",  # everything else, such as the description: only informs
]


@dataclass(frozen=True)
class SourcedText:
    """A text with its class of trust. Code assigns the class; the text itself never does."""

    source: TrustClass
    text: str
