"""In a deep review, each defect that the verifier keeps gets an investigator of its own, with tools."""

import asyncio
from collections.abc import Sequence

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import READ_TOOLS, Role
from reviewers.findings.finding import RatedCandidate, Ruling
from reviewers.guard.guard import guard_for
from reviewers.review.verdicts import GiveVerdicts
from reviewers.subagents.run import run_agent
from reviewers.subagents.state import SubagentState

INVESTIGATOR: Role[SubagentState, GiveVerdicts] = Role(
    "investigator", READ_TOOLS, final_tools=(GiveVerdicts,)
)
_MIN_TOKENS_EACH = 30_000
_MAX_TOKENS_EACH = 120_000


async def investigate(
    context: AgentContext, defects: Sequence[RatedCandidate], share: int
) -> dict[RatedCandidate, Ruling]:
    """Try to refute each defect, the most severe first, as far as the tokens go.

    Returns what became of those that were tried. One that gets no verdict stays as it was.
    """
    limits = context.config.limits
    tokens = max(0, share + max(0, context.spare_tokens))
    chosen = sorted(defects, key=lambda finding: finding.sort_key)[: tokens // _MIN_TOKENS_EACH]
    slots = asyncio.Semaphore(limits.subagents)

    async def investigate_in_turn(finding: RatedCandidate) -> Ruling:
        async with slots:
            budget = Budget(min(_MAX_TOKENS_EACH, tokens // len(chosen)), limits.rounds, limits.seconds)
            return await _investigate_one(context, finding, budget)

    outcomes = await asyncio.gather(*map(investigate_in_turn, chosen))
    return dict(zip(chosen, outcomes, strict=True))


async def _investigate_one(context: AgentContext, finding: RatedCandidate, budget: Budget) -> Ruling:
    name = f"verifier: {brief.location(finding)}"
    state = SubagentState(context, budget, allowed_files={finding.path}, guard=guard_for(context))
    text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, [finding])
    try:
        conclusion = await run_agent(name, INVESTIGATOR, context.models.capable, state, text)
    except AgentStopped:
        return finding
    if not conclusion.verdicts:
        return finding
    # An investigator is not shown what was already reported, so the verifier's word on that stays.
    verdict = conclusion.verdicts[0].model_copy(update={"distinct": finding.distinct})
    return verdict.apply_to(finding)
