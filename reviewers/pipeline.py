"""A review, from top to bottom. The App, the command line and evaluation all call `review`."""

from asyncio import gather, to_thread
from dataclasses import dataclass

from reviewers.agent.context import AgentContext
from reviewers.agent.events import Event, Listener, PhaseStarted
from reviewers.checks.run import run_checks
from reviewers.graph.graph import Graph
from reviewers.graph.impact import impact_plan
from reviewers.llm.model import Models, Usage
from reviewers.prepare import PreparedReview
from reviewers.review.cache import ChunkResult, NoCache, ReviewCache
from reviewers.review.fanout import StaticAnalysis, fan_out
from reviewers.review.located import locate
from reviewers.review.outcomes import file_outcomes, status_of, summary_of
from reviewers.review.preflight import estimate_for, share_out
from reviewers.review.recording import Recorder
from reviewers.review.report import Estimate, History, Report
from reviewers.review.tracking import Tracker
from reviewers.review.units import plan_work
from reviewers.review.verify import verify


async def review(
    prepared: PreparedReview,
    models: Models | None,
    *,
    confirm: str | None = None,
    history: History | None = None,
    cache: ReviewCache | None = None,
    recorder: Recorder | None = None,
    listener: Listener = lambda event: None,
) -> Report:
    """Review a change. A large one stops at the gate unless `confirm` is its token.

    With a `history`, the report speaks for the whole pull request, however narrow the scope.
    """
    cache = cache or NoCache()
    if not recorder:
        return await _Review(prepared, models, history, cache, listener).run(confirm)

    def record_and_tell(event: Event) -> None:
        recorder(event)
        listener(event)

    async with recorder:
        report = await _Review(prepared, models, history, cache, record_and_tell).run(confirm)
        recorder.finish(report.status, report)
    return report


async def estimate(prepared: PreparedReview, models: Models | None) -> Estimate:
    """The size and price of a first review of this change, without doing any of it."""
    work = await to_thread(plan_work, prepared.change, prepared.config, models, NoCache(), whole=False)
    return await to_thread(estimate_for, work, prepared.config, models, History())


@dataclass(frozen=True)
class _Review:
    prepared: PreparedReview
    models: Models | None
    history: History | None
    cache: ReviewCache
    emit: Listener

    async def run(self, confirm: str | None) -> Report:
        change, config, models = self.prepared.change, self.prepared.config, self.models
        memory, past, had_model = self.cache, self.history or History(), models is not None
        listener = self.emit
        listener(PhaseStarted("preflight"))
        work = await to_thread(plan_work, change, config, models, memory, whole=self.history is not None)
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
        for located in await to_thread(
            locate, work.change, [*report.findings, *(d.finding for d in dropped)]
        ):
            listener(located)
        return report
