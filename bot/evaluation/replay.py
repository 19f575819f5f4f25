"""What a rollout would have said of a branch's latest changes, and what that would have cost."""

import time
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass

from bot.evaluation.trial import Trial
from reviewers import pipeline
from reviewers.base.errors import InputError
from reviewers.git.history import Landed
from reviewers.git.repository import Repository
from reviewers.llm.model import Usage
from reviewers.review.report import Estimate, Report


@dataclass(frozen=True)
class Replayed:
    change: Landed
    quote: Estimate | None = None
    report: Report | None = None  # none in an estimate, or where the gate held it
    error: str | None = None
    seconds: float = 0

    @property
    def gate_asks(self) -> bool:
        return bool(self.quote and self.quote.exceeded)

    @property
    def incomplete(self) -> bool:
        return bool(self.error or (self.report and self.report.status == "incomplete"))


@dataclass(frozen=True)
class EstimateTotal:
    tokens: int
    cost: float | None
    ceiling: int

    @classmethod
    def of(cls, changes: Sequence[Replayed]) -> "EstimateTotal":
        quotes = [change.quote for change in changes if change.quote]
        sums = sum((Usage(input_tokens=q.estimated_tokens, cost=q.estimated_cost) for q in quotes), Usage())
        return cls(sums.tokens, sums.cost, sum(quote.ceiling for quote in quotes))


@dataclass(frozen=True)
class Totals:
    changes: int
    reviewed: int
    incomplete: int
    gate_asks: int
    defects: int
    optional_remarks: int
    seconds: float
    usage: Usage
    estimate_within_gate: EstimateTotal
    estimate_behind_gate: EstimateTotal

    @classmethod
    def of(cls, changes: Sequence[Replayed]) -> "Totals":
        reports = [change.report for change in changes if change.report]
        kinds = [finding.is_defect for report in reports for finding in report.findings]
        return cls(
            changes=len(changes),
            reviewed=sum(report.status != "incomplete" for report in reports),
            incomplete=sum(change.incomplete for change in changes),
            gate_asks=sum(change.gate_asks for change in changes),
            defects=kinds.count(True),
            optional_remarks=kinds.count(False),
            seconds=round(sum(change.seconds for change in changes), 3),
            usage=sum((report.usage for report in reports), Usage()),
            estimate_within_gate=EstimateTotal.of([change for change in changes if not change.gate_asks]),
            estimate_behind_gate=EstimateTotal.of([change for change in changes if change.gate_asks]),
        )


async def replay(
    trial: Trial, repository: Repository, change: Landed, *, estimate: bool, confirmed: bool
) -> Replayed:
    started = time.monotonic()
    try:
        ready = await to_thread(trial.prepare, repository, change.scope, change.message)
        if estimate:
            return Replayed(change, await pipeline.estimate(ready, trial.models))
        report = await trial.review(ready, confirmed=confirmed)
    except InputError as error:  # one change with broken rules must not hide the others
        return Replayed(change, error=str(error))
    if report.status == "needs_confirmation":
        return Replayed(change, report.quote)
    return Replayed(change, report.quote, report, seconds=round(time.monotonic() - started, 3))
