"""A deep review of one unit: a plan, then four lenses side by side."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import replace
from typing import cast

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import REVIEWER, Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool
from reviewers.review.tools import Finish, Line
from reviewers.review.units import Unit
from reviewers.subagents.dispatch import Dispatch
from reviewers.subagents.run import run_agent

log = logging.getLogger(__name__)

LENSES = {
    "correctness": "logic, edge cases, error handling, state and concurrency",
    "security": "untrusted input, injection, access control, secrets and unsafe defaults",
    "performance": "work that grows with the input, repeated I/O, blocking, and leaked resources",
    "tests and contracts": "callers, public interfaces, stored formats, docs, and what the tests prove",
}


class Plan(FinalTool):
    """Tell the reviewers what to check."""

    questions: list[Line]


PLANNER = Role("planner", (Dispatch, Plan))


async def review_deeply(
    context: AgentContext, unit: Unit, state: AgentState, text: str, share: int
) -> Finish:
    """Leaves every lens's findings on the state, then raises `AgentStopped` if a lens failed."""
    limits, hard = context.config.limits, unit.tier.name == "hard"
    model = context.models.capable if hard else context.models.fast
    slots = asyncio.Semaphore(limits.subagents)
    # One turn, and a second only to read what explorers found.
    planning = Budget(share // 3, 2, limits.seconds)
    if hard:
        text = brief.join(text, await _plan(context, unit, _desk_like(state), text, planning))
    finishes, failures = dict[str, Finish](), dict[str, str]()

    async def look(lens: str) -> None:
        own, name = _desk_like(state), f"{unit.name}: {lens}"
        focus = brief.section("rules", f"Review for {lens} alone: {LENSES[lens]}. Others cover the rest.")
        async with slots:
            budget = Budget((share - planning.spent) // len(LENSES), limits.rounds, limits.seconds)
            try:
                finish = await run_agent(context, name, REVIEWER, model, own, budget, brief.join(text, focus))
                finishes[lens] = cast(Finish, finish)
            except AgentStopped as stop:
                failures[lens] = f"the {lens} lens failed: {stop}"
            except Exception as error:  # the other lenses still have their say
                log.exception("%s crashed", name)
                failures[lens] = f"the {lens} lens crashed ({type(error).__name__})"
        state.findings += [replace(finding, lenses=(lens,)) for finding in own.findings]
        context.spare_tokens += budget.tokens_left

    await asyncio.gather(*map(look, LENSES))
    if failures:
        raise AgentStopped("; ".join(sorted(failures.values())))
    fixed = [id for finish in finishes.values() for id in finish.fixed or ()]
    return Finish(summary=finishes["correctness"].summary, fixed=fixed)


async def _plan(context: AgentContext, unit: Unit, state: AgentState, text: str, budget: Budget) -> str:
    """The lenses can do without it."""
    with suppress(AgentStopped):
        plan = await run_agent(
            context, f"{unit.name}: plan", PLANNER, context.models.capable, state, budget, text
        )
        return brief.section("leads", *cast(Plan, plan).questions[:8])
    return ""


def _desk_like(state: AgentState) -> AgentState:
    return replace(state, named=set(state.named), findings=[])
