"""In a deep review, each defect that survives triage gets a verifier of its own, with tools."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import READ_TOOLS, Role
from reviewers.agent.state import AgentState
from reviewers.findings.finding import Dropped, Finding
from reviewers.review.tools import Rule
from reviewers.subagents.run import run_agent

INVESTIGATOR = Role("investigator", (*READ_TOOLS, Rule))
_LEAST_TOKENS, _MOST_TOKENS = 15_000, 80_000


async def investigate(
    context: AgentContext, defects: Sequence[Finding], share: int
) -> dict[Finding, Finding | Dropped]:
    """The gravest first, as far as the tokens go. One that gets no ruling stays as triage left it."""
    limits, tokens = context.config.limits, share + max(0, context.spare_tokens)
    chosen = sorted(defects, key=lambda finding: finding.rank)[: tokens // _LEAST_TOKENS]
    slots = asyncio.Semaphore(limits.subagents)

    async def test(finding: Finding) -> Finding | Dropped:
        async with slots:
            budget = Budget(min(_MOST_TOKENS, tokens // len(chosen)), limits.rounds, limits.seconds)
            return await _test(context, finding, budget)

    return dict(zip(chosen, await asyncio.gather(*map(test, chosen)), strict=True))


async def _test(context: AgentContext, finding: Finding, budget: Budget) -> Finding | Dropped:
    name = f"verifier: {brief.place(finding)}"
    state = AgentState(context.change, context.graph, named={finding.path})
    text = await asyncio.to_thread(brief.for_verifier, context.change, context.config, [finding])
    try:
        ruling = await run_agent(context, name, INVESTIGATOR, context.models.capable, state, budget, text)
    except AgentStopped:
        return finding
    assert isinstance(ruling, Rule)
    if not ruling.verdicts:
        return finding
    verdict = ruling.verdicts[0]
    if verdict.verdict == "noise":
        return Dropped(finding, verdict.reason or "its verifier refuted it")
    return replace(finding, severity=verdict.verdict, verified=True)
