"""A review, from top to bottom. The App, the CLI and evaluation all call `review`."""

from asyncio import gather, to_thread

from reviewers.agent.context import AgentContext
from reviewers.agent.events import Listener, PhaseStarted
from reviewers.base.config import Config
from reviewers.change.change import Change
from reviewers.checks.run import run_checks
from reviewers.graph.graph import Graph
from reviewers.graph.impact import impact_plan
from reviewers.llm.model import Models, Usage
from reviewers.review.cache import ChunkResult, NoCache, ReviewCache
from reviewers.review.fanout import StaticAnalysis, fan_out
from reviewers.review.located import locate
from reviewers.review.outcomes import file_outcomes, status_of, summary_of
from reviewers.review.preflight import estimate_for, share_out
from reviewers.review.report import History, Report
from reviewers.review.tracking import Tracker
from reviewers.review.units import plan_work
from reviewers.review.verify import verify


async def review(
    change: Change,
    config: Config,
    models: Models | None,
    *,
    confirm: str | None = None,
    history: History | None = None,
    memory: ReviewCache | None = None,
    listener: Listener = lambda event: None,
) -> Report:
    """With a `history`, the report speaks for the whole pull request, however narrow the scope."""
    memory, past, had_model = memory or NoCache(), history or History(), models is not None

    listener(PhaseStarted("preflight"))
    work = await to_thread(plan_work, change, config, models, memory, whole=history is not None)
    quote = await to_thread(estimate_for, work, config, models, past)
    results = work.reused | work.oversized
    if quote.exceeded and confirm != quote.token:
        return Report(
            "needs_confirmation", quote, file_outcomes(work, results, {}, had_model=had_model), past
        )

    listener(PhaseStarted("checks"))
    graph = Graph(work.change)
    checked, plan, tracker = await gather(
        run_checks(graph), to_thread(impact_plan, graph), to_thread(Tracker, past, work.change)
    )

    if models:
        context, shares = AgentContext(graph, config, models, listener), share_out(work, config)
        reported = [*checked.findings, *tracker.standing]
        results |= await fan_out(
            context, work.units, shares, StaticAnalysis(plan, checked.leads, reported), memory
        )
        settled, usage = await verify(context, results, reported, shares.verifier), context.usage
    else:
        settled, usage = {key: ChunkResult() for unit in work.units for key in unit.pieces}, Usage()
    await to_thread(memory.keep, {key: result for key, result in settled.items() if not result.failure})
    results |= settled

    files = file_outcomes(work, results, checked.failures, had_model=had_model)
    found = [*checked.findings, *(finding for result in results.values() for finding in result.findings)]
    fixed = {id for result in results.values() for id in result.fixed}
    unread = {file.path for file in files if file.outcome in ("not_reviewed", "excluded")}
    updated, held_back = await to_thread(tracker.merge, found, fixed, unread)
    dropped = (*(noise for result in results.values() for noise in result.dropped), *held_back)
    status = status_of(files, had_model=had_model)
    report = Report(status, quote, files, updated, summary_of(work, results), dropped, plan, usage)
    for located in await to_thread(locate, work.change, [*report.findings, *(d.finding for d in dropped)]):
        listener(located)
    return report
