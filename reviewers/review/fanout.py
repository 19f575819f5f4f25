"""Running one reviewer for each unit, side by side."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import PhaseStarted, UnitEnded, UnitStarted
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import REVIEWER
from reviewers.agent.state import AgentState
from reviewers.checks.results import Hint
from reviewers.findings.finding import Finding
from reviewers.git.diff import FileDiff
from reviewers.graph.evidence import Snippet, gather_evidence
from reviewers.graph.impact import Impact
from reviewers.review.cache import ChunkResult, Citation, ReviewCache
from reviewers.review.deep import LENSES, review_deeply
from reviewers.review.preflight import Shares
from reviewers.review.tiers import Tier
from reviewers.review.tools import Finish, HandUp
from reviewers.review.units import Unit
from reviewers.subagents.run import run_agent

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StaticAnalysis:
    """What is known before the first model call."""

    plan: Sequence[Impact]
    leads: Sequence[Hint]
    reported: Sequence[Finding]  # by the checks now, and by reviewers before

    def about(self, paths: Sequence[str]) -> "StaticAnalysis":
        return StaticAnalysis(
            [risk for risk in self.plan if risk.path in paths],
            [lead for lead in self.leads if lead.path in paths],
            [finding for finding in self.reported if finding.owner in paths],
        )


async def fan_out(
    context: AgentContext,
    units: Sequence[Unit],
    shares: Shares,
    groundwork: StaticAnalysis,
    memory: ReviewCache,
) -> dict[str, ChunkResult]:
    context.emit(PhaseStarted("review", len(units)))
    subagents_a_unit = len(LENSES) if context.config.depth == "deep" else 1
    slots = asyncio.Semaphore(max(1, context.config.limits.subagents // subagents_a_unit))

    async def run(unit: Unit) -> dict[str, ChunkResult]:
        async with slots:
            results = await _review_unit(context, unit, shares.units[unit.name], groundwork.about(unit.paths))
        finished = {key: result for key, result in results.items() if not result.failure}
        await asyncio.to_thread(memory.keep, finished)
        return results

    async with asyncio.TaskGroup() as group:
        tasks = [group.create_task(run(unit)) for unit in units]
    return {key: result for task in tasks for key, result in task.result().items()}


async def _review_unit(
    context: AgentContext, unit: Unit, share: int, known: StaticAnalysis
) -> dict[str, ChunkResult]:
    if known.plan and unit.tier.name == "simple":
        unit = replace(unit, tier=Tier("hard", f"the contract of {known.plan[0].symbol} changed"))
    sources = tuple(rule.source for rule in context.config.instructions_for(*unit.paths))
    context.emit(UnitStarted(unit.name, unit.paths, *unit.tier, sources))
    state = AgentState(context.change, context.graph, tuple(unit.pieces.values()), rules=frozenset(sources))
    snippets: list[Snippet] = []
    finish, failure = Finish(), None
    try:
        snippets, text = await asyncio.to_thread(_prepare, context, unit, known)
        state.allow(snippet.path for snippet in snippets)
        state.allow(path for risk in known.plan for path in risk.related)
        finish = await _run_reviewer(context, unit, state, text, share)
    except AgentStopped as stop:
        failure = str(stop)
    except Exception as error:  # one unit's crash costs only its own files
        log.exception("%s crashed", unit.name)
        failure = f"its reviewer crashed ({type(error).__name__})"
    context.emit(UnitEnded(unit.name, failure))

    fixed = tuple(f.id for f in known.reported if f.from_model and f.id in (finish.fixed or ()))
    standing = [f for f in known.reported if f.from_model and f.state == "open" and f.id not in fixed]
    return {
        key: ChunkResult(
            findings=tuple(f for f in standing if _home(f, unit) is piece),
            candidates=tuple(f for f in state.findings if _home(f, unit) is piece),
            fixed=fixed,
            citations=tuple(
                Citation.of(context.change, s.path, s.start, s.end)
                for s in snippets
                if s.for_path == piece.path and not s.is_background
            ),
            summary=finish.summary,
            failure=failure,
        )
        for key, piece in unit.pieces.items()
    }


def _prepare(context: AgentContext, unit: Unit, known: StaticAnalysis) -> tuple[list[Snippet], str]:
    change, config, pieces = context.change, context.config, list(unit.pieces.values())
    room = min(context.models.fast.context_tokens, context.models.capable.context_tokens) // 5
    snippets = gather_evidence(context.graph, tuple(known.plan), pieces, min(unit.evidence_tokens, room))
    return snippets, brief.join(
        brief.description(change),
        brief.rules(config, config.instructions_for(*unit.paths)),
        brief.other_files(change, unit.paths),
        brief.impact(known.plan),
        brief.evidence(change, snippets),
        brief.section("leads", *(lead.text for lead in known.leads[:10])),
        brief.already_reported(known.reported),
        brief.section("diff", *(piece.render() for piece in pieces)),
    )


async def _run_reviewer(
    context: AgentContext, unit: Unit, state: AgentState, text: str, share: int
) -> Finish:
    models, limits, quick = context.models, context.config.limits, context.config.depth == "quick"
    if context.config.depth == "deep":
        return await review_deeply(context, unit, state, text, share)
    budget = Budget(share, 1 if quick else limits.rounds, limits.seconds)
    model = models.fast if quick or unit.tier.name == "simple" else models.capable
    role = REVIEWER if quick or model is models.capable else REVIEWER.having(HandUp)
    conclusion = await run_agent(context, unit.name, role, model, state, budget, text)
    if isinstance(conclusion, HandUp):
        state.conclusion, budget.rounds_used = None, 0
        text = brief.join(text, brief.section("leads", conclusion.reason))
        conclusion = await run_agent(context, unit.name, REVIEWER, models.capable, state, budget, text)
    assert isinstance(conclusion, Finish)
    return conclusion


def _home(finding: Finding, unit: Unit) -> FileDiff:
    """The piece that a finding is remembered with."""
    pieces = [piece for piece in unit.pieces.values() if piece.path == finding.owner]
    holds = (
        piece for piece in pieces if any(row.number(finding.side) == finding.line for row in piece.rows())
    )
    return next(holds, pieces[0])
