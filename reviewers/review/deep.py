"""A deep review of one unit: a plan, then one reviewer for each lens, side by side."""

import asyncio
import logging
from dataclasses import replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool, OneLine
from reviewers.findings.finding import Candidate
from reviewers.guard.guard import guard_for
from reviewers.review.reviewer import REVIEWER, Assignment, FinishReview
from reviewers.subagents.dispatch import DispatchExplorers, LeadState
from reviewers.subagents.run import run_agent

log = logging.getLogger(__name__)

LENSES = {
    "correctness": "logic, edge cases, error handling, state and concurrency",
    "security": "untrusted input, injection, access control, secrets and unsafe defaults",
    "performance": "work that grows with the input, repeated I/O, blocking, and leaked resources",
    "tests and contracts": "callers, public interfaces, stored formats, docs, and what the tests prove",
}
_PLANNER_ROUNDS = 1  # to dispatch explorers
_MAX_QUESTIONS = 8


class PlanReview(FinalTool[AgentState]):
    """Tell the reviewers what to check."""

    tool_name = "plan"

    questions: list[OneLine]


PLANNER: Role[LeadState, PlanReview] = Role("planner", (DispatchExplorers,), final_tools=(PlanReview,))


async def review_deeply(
    context: AgentContext, assignment: Assignment, findings: list[Candidate]
) -> FinishReview:
    """Review a unit through every lens, planning first if it is hard, and add to `findings`.

    If a lens fails, this raises `AgentStopped`, but only once every lens has added what it found.
    """
    if assignment.unit.tier.name == "hard":
        assignment = await _with_plan(context, assignment)
        model = context.models.capable
    else:
        model = context.models.fast
    slots = asyncio.Semaphore(context.config.limits.subagents)
    finishes: dict[str, FinishReview] = {}
    failures: list[str] = []

    async def review_through(lens: str) -> None:
        name = f"{assignment.unit.name}: {lens}"
        focus = brief.section("rules", f"Review for {lens} alone: {LENSES[lens]}. Others cover the rest.")
        text = brief.join(assignment.brief, focus)
        async with slots:
            budget = assignment.new_budget(context.config, reviewers=len(LENSES))
            state = assignment.new_state(context, budget, findings=[])
            try:
                finishes[lens] = await run_agent(name, REVIEWER, model, state, text)
            except AgentStopped as stop:
                failures.append(f"the {lens} lens failed: {stop}")
            except Exception as error:  # the other lenses carry on
                log.exception("%s crashed", name)
                failures.append(f"the {lens} lens crashed ({type(error).__name__})")
        findings.extend(replace(finding, lenses=(lens,)) for finding in state.notebook.findings)
        context.spare_tokens += budget.tokens_left

    await asyncio.gather(*map(review_through, LENSES))
    if failures:
        raise AgentStopped("; ".join(sorted(failures)))
    fixed_ids: list[str] = []
    for finish in finishes.values():
        fixed_ids += finish.fixed or []
    return FinishReview(summary=finishes["correctness"].summary, fixed=fixed_ids)


async def _with_plan(context: AgentContext, assignment: Assignment) -> Assignment:
    """Add a planner's questions to the assignment's brief, and take their cost from its tokens."""
    name = f"{assignment.unit.name}: plan"
    budget = Budget(assignment.tokens // 4, _PLANNER_ROUNDS, context.config.limits.seconds)
    state = LeadState(context, budget, allowed_files=set(assignment.shown_for), guard=guard_for(context))
    try:
        plan = await run_agent(name, PLANNER, context.models.capable, state, assignment.brief)
        hints = brief.section("hints", *plan.questions[:_MAX_QUESTIONS])
    except AgentStopped:
        hints = ""  # the lenses can do without
    return replace(
        assignment, brief=brief.join(assignment.brief, hints), tokens=assignment.tokens - budget.spent
    )
