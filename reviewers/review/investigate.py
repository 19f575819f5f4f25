"""In a deep review, each defect that the verifier keeps gets an investigator of its own, with tools."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import READ_TOOLS, Role
from reviewers.findings.finding import Dropped, Finding
from reviewers.guard.guard import guard_for
from reviewers.review.verdicts import GiveVerdicts
from reviewers.subagents.run import run_agent
from reviewers.subagents.state import SubagentState

INVESTIGATOR: Role[SubagentState, GiveVerdicts] = Role(
    "investigator", READ_TOOLS, final_tools=(GiveVerdicts,)
)
_MIN_TOKENS_EACH = 15_000
_MAX_TOKENS_EACH = 80_000


async def investigate(
    context: AgentContext, defects: Sequence[Finding], share: int
) -> dict[Finding, Finding | Dropped]:
    """Try to refute each defect, the most severe first, as far as the tokens go.

    Returns what became of those that were tried. One that gets no verdict stays as it was.
    """
    limits = context.config.limits
    tokens = share + max(0, context.spare_tokens)
    chosen = sorted(defects, key=lambda finding: finding.sort_key)[: tokens // _MIN_TOKENS_EACH]
    slots = asyncio.Semaphore(limits.subagents)

    async def investigate_in_turn(finding: Finding) -> Finding | Dropped:
        async with slots:
            budget = Budget(min(_MAX_TOKENS_EACH, tokens // len(chosen)), limits.rounds, limits.seconds)
            return await _investigate_one(context, finding, budget)

    outcomes = await asyncio.gather(*map(investigate_in_turn, chosen))
    return dict(zip(chosen, outcomes, strict=True))


async def _investigate_one(context: AgentContext, finding: Finding, budget: Budget) -> Finding | Dropped:
    name = f"verifier: {brief.location(finding)}"
    state = SubagentState(context, budget, allowed_files={finding.path}, guard=guard_for(context))
    text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, [finding])
    try:
        conclusion = await run_agent(name, INVESTIGATOR, context.models.capable, state, text)
    except AgentStopped:
        return finding
    if not conclusion.verdicts:
        return finding
    verdict = conclusion.verdicts[0]
    if verdict.verdict == "noise":
        return Dropped(finding, verdict.reason or "its verifier refuted it")
    return replace(finding, severity=verdict.verdict, verified=True)
