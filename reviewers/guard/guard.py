"""Judging one action: rules first, then a model with no tools but its verdict."""

import asyncio
import json
import logging
import threading
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import GuardVerdict
from reviewers.agent.loop import Agent, AgentStopped
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool
from reviewers.base.secrets import mask
from reviewers.base.text import printable, shorten
from reviewers.guard.rules import Ruling, rule_on
from reviewers.guard.situation import RISK_LEVELS, Action, Environment, RiskLevel, Situation, SourcedText
from reviewers.review.tools import Line

log = logging.getLogger(__name__)

SHUTDOWN = threading.Event()  # once the process sets it, no action gets through
_JUDGE_TOKENS = 30_000
_ENTRY_CHARACTERS = 1500


def admit() -> None:
    if SHUTDOWN.is_set():
        raise AgentStopped("Linepin is shutting down")


class Judge(FinalTool):
    """Give the verdict."""

    risk: RiskLevel
    covered: bool
    reason: Line


@dataclass(frozen=True)
class Guard:
    context: AgentContext
    environment: Environment
    history: tuple[SourcedText, ...] = ()

    def told(self, *entries: SourcedText) -> "Guard":
        return replace(self, history=(*self.history, *entries))

    async def judge(self, action: Action, budget: Budget | None = None) -> GuardVerdict:
        """A model's opinion is paid for from `budget`. Only `allowed` may go ahead."""
        rules = self.context.config.instructions_for(action.target)
        instructions = _bounded([SourcedText("constraint", f"{rule.source}: {rule.text}") for rule in rules])
        situation = Situation(self.environment, instructions, _bounded(self.history), action)
        ruling, by_model = Ruling("high", "not judged"), False
        try:
            ruling = await asyncio.to_thread(rule_on, situation)
            admit()
            if by_model := not ruling.final:
                ruling = await self._ask_model(situation, ruling, budget)
            admit()
            outcome, reason = _outcome(ruling, self.environment), ruling.reason
        except AgentStopped as stop:
            outcome, reason = "error", f"the guard could not judge it: {stop}"
        except Exception as error:  # whatever went wrong, the action must not run
            log.exception("the guard crashed")
            outcome, reason = "error", f"the guard crashed ({type(error).__name__})"
        sources = (*situation.instructions, *situation.history)
        verdict = GuardVerdict(printable(mask(str(action))), outcome, ruling.risk, reason, by_model, sources)
        self.context.emit(verdict)
        return verdict

    async def _ask_model(self, situation: Situation, floor: Ruling, budget: Budget | None) -> Ruling:
        if not budget:
            raise AgentStopped("there is no budget for a model's opinion")
        context, state = self.context, AgentState(self.context.change, self.context.graph)
        with budget.lending(min(_JUDGE_TOKENS, budget.tokens_left), rounds=1) as share:
            judge = Agent("guard", Role("guard", (Judge,)), context.models.capable, state, share, context)
            opinion = await judge.run(_brief(situation))
        assert isinstance(opinion, Judge)
        risk = max(floor.risk, opinion.risk, key=RISK_LEVELS.index)
        return Ruling(risk, opinion.reason, authorised=floor.authorised and opinion.covered)


def _outcome(ruling: Ruling, environment: Environment) -> Literal["allowed", "held", "denied", "error"]:
    if ruling.risk == "low" or (ruling.risk == "medium" and ruling.authorised):
        return "allowed"
    return "held" if ruling.risk == "medium" and environment.policy == "ask" else "denied"


def _bounded(entries: Sequence[SourcedText]) -> tuple[SourcedText, ...]:
    return tuple(SourcedText(entry.source, shorten(mask(entry.text), _ENTRY_CHARACTERS)) for entry in entries)


def _brief(situation: Situation) -> str:
    """Each text is one JSON string, so that none can pose as another entry."""
    action, changed = situation.action, situation.action.target in situation.environment.changed_files
    return brief.join(
        brief.section(
            "environment", f"The target is {'' if changed else 'not '}a file of the change under review."
        ),
        brief.section(
            "project_instructions", *(f"[{e.source}] {json.dumps(e.text)}" for e in situation.instructions)
        ),
        brief.section("history", *(f"[{e.source}] {json.dumps(e.text)}" for e in situation.history)),
        brief.section("action", json.dumps(asdict(action))),
    )
