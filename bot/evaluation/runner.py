"""Taking one case from its change to the pairs of findings and labels that say the same."""

import time
from asyncio import to_thread
from dataclasses import dataclass

from bot.evaluation.cases import Attempt, Case, Remark
from bot.evaluation.clones import LocalChange
from bot.evaluation.folder import Folder
from bot.evaluation.judge import Judge, Question
from bot.evaluation.matching import Pair, near_pairs
from bot.evaluation.trial import Trial
from reviewers.agent.loop import AgentStopped
from reviewers.base.digest import digest
from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.findings.finding import Finding
from reviewers.git.repository import Repository
from reviewers.review.report import Report


@dataclass(frozen=True)
class CaseResult:
    case: Case
    attempt: Attempt
    pairs: list[Pair]  # the labels are the valid ones, then the rejected
    failure: str | None = None


@dataclass(frozen=True)
class Runner:
    source: Trial | dict[str, Attempt]  # our own reviews, or another tool's findings
    judge: Judge | None
    tolerance: int
    folder: Folder
    located: dict[str, LocalChange]

    async def run(self, case: Case) -> CaseResult:
        attempt = await self._attempt(case)
        if attempt.failure:
            return CaseResult(case, attempt, [], attempt.failure)
        try:
            return CaseResult(case, attempt, await self._pairs(case, attempt))
        except (AgentStopped, InputError) as error:
            return CaseResult(case, attempt, [], f"the judge failed: {error}")

    async def _attempt(self, case: Case) -> Attempt:
        if isinstance(self.source, dict):
            return self.source.get(case.id) or Attempt.failed("the findings file does not have this case")
        where, kept = self.located[case.id], self.folder.attempts.get(case.id)
        change = digest(tuple(where.revisions), case.description)
        if kept and kept.change == change and not kept.failure:
            return kept
        attempt = await _review(self.source, case, where)
        attempt.change = change
        self.folder.keep_attempt(case.id, attempt)
        return attempt

    async def _pairs(self, case: Case, attempt: Attempt) -> list[Pair]:
        labels = [*case.valid, *case.rejected]
        near = near_pairs(attempt.findings, labels, self.tolerance)
        if not self.judge or not near:
            return near
        question, where = Question(attempt.findings, labels, near), self.located[case.id]
        key = self.judge.key(question, where)
        if key in self.folder.rulings:
            return question.pairs_in(self.folder.rulings[key])
        ruling = await self.judge.rule(question, where)
        pairs = question.pairs_in(ruling)  # first, so that a ruling that makes no sense is not kept
        self.folder.keep_ruling(key, ruling)
        return pairs


async def _review(trial: Trial, case: Case, where: LocalChange) -> Attempt:
    """The reviewer is given the change and its description, never a label."""
    started = time.monotonic()
    try:
        with Repository(where.clone) as repository:
            ready = await to_thread(trial.prepare, repository, where.scope, case.description)
            report = await trial.review(ready, confirmed=True)
    except InputError as error:
        return Attempt.failed(printable(f"the review could not run: {error}"))
    return Attempt(
        findings=[_remark(finding) for finding in report.findings],
        dropped=[_remark(noise.finding, f"Dropped: {noise.reason}") for noise in report.dropped],
        failure=_failure(report) if ready.change.files else "its head adds nothing to its base",
        calls=report.usage.calls,
        input_tokens=report.usage.input_tokens,
        output_tokens=report.usage.output_tokens,
        cost=report.usage.cost,
        seconds=round(time.monotonic() - started, 3),
    )


def _failure(report: Report) -> str | None:
    reasons = dict.fromkeys(file.reason for file in report.files_that_are("not_reviewed"))
    return printable(f"the review is incomplete: {'; '.join(reasons)}") if reasons else None


def _remark(finding: Finding, *more: str) -> Remark:
    return Remark(
        path=printable(finding.path),
        from_line=finding.start_line,
        to_line=finding.line,
        side="left" if finding.side == "LEFT" else "right",
        note="\n".join([finding.title, finding.body, *more]).encode(errors="replace").decode(),
        severity=finding.severity,
        category=finding.category,
    )
