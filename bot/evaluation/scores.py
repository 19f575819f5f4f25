"""From matched cases to figures, each with its uncertainty."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, quantiles
from typing import NamedTuple, TypeVar

from bot.evaluation.cases import Attempt, Case, Remark
from bot.evaluation.matching import Pair, one_to_one
from bot.evaluation.runner import CaseResult
from reviewers.findings.finding import SEVERITIES

T = TypeVar("T")
RESAMPLES = 1000
SPENDING = ("calls", "input_tokens", "output_tokens", "cost", "seconds")  # fields of `Attempt`
_SEVERITY_ORDER = (*SEVERITIES, None)  # the most severe first, the unrated last


class Tally(NamedTuple):
    """How many findings were right, and how many labels were found.

    Within one severity `right` and `found` can differ: a high finding may match a low label.
    """

    findings: int
    right: int
    labels: int
    found: int


@dataclass(frozen=True)
class ScoredCase:
    case: Case
    attempt: Attempt
    matched: list[tuple[Remark, Remark]]  # a finding and its label
    unmatched: list[Remark]  # findings
    missed: list[Remark]  # labels
    known_wrong: int  # unmatched findings that say what a rejected label says

    def tally(self, *severities: str | None) -> Tally:
        """Count the findings and the labels of these severities."""

        def count(remarks: Sequence[Remark]) -> int:
            return len([remark for remark in remarks if remark.severity in severities])

        right = count([finding for finding, _ in self.matched])
        found = count([label for _, label in self.matched])
        return Tally(
            findings=right + count(self.unmatched),
            right=right,
            labels=found + count(self.missed),
            found=found,
        )


@dataclass(frozen=True)
class Figure:
    """A rate or a mean, with its 95% interval."""

    value: float | None  # None where it is undefined or was not reported
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class GroupScore:
    """The figures for all the cases, for one language or for one severity."""

    cases: int
    tally: Tally
    figures: dict[str, Figure]


def score_case(result: CaseResult, *, defects_only: bool) -> ScoredCase:
    """Match a case's findings with its valid labels one to one, the most severe first."""
    findings = _remarks_to_score(result.attempt.findings, defects_only=defects_only)
    labels = _remarks_to_score(result.case.valid, defects_only=defects_only)

    def most_severe_first(pair: Pair) -> tuple[int, int, Pair]:
        finding, label = pair
        return (
            _SEVERITY_ORDER.index(findings[finding].severity),
            _SEVERITY_ORDER.index(labels[label].severity),
            pair,
        )

    usable = [(finding, label) for finding, label in result.pairs if finding in findings and label in labels]
    matched = []
    for finding, label in one_to_one(sorted(usable, key=most_severe_first)):
        matched.append((findings.pop(finding), labels.pop(label)))

    first_rejected_label = len(result.case.valid)
    repeat_a_rejected_label = {finding for finding, label in result.pairs if label >= first_rejected_label}
    return ScoredCase(
        result.case,
        result.attempt,
        matched,
        unmatched=list(findings.values()),
        missed=list(labels.values()),
        known_wrong=len(repeat_a_rejected_label & findings.keys()),
    )


def score_overall(cases: Sequence[ScoredCase], seed: int) -> GroupScore:
    """Score the cases together. Rates pool their counts; spending is a mean a case."""
    rates = _score_rates([scored.tally(*_SEVERITY_ORDER) for scored in cases], seed)
    spending = {name: _mean([getattr(scored.attempt, name) for scored in cases], seed) for name in SPENDING}
    return GroupScore(rates.cases, rates.tally, rates.figures | spending)


def score_by_language(cases: Sequence[ScoredCase], seed: int) -> dict[str, GroupScore]:
    scores = {}
    for language in sorted({scored.case.language for scored in cases}):
        in_language = [scored for scored in cases if scored.case.language == language]
        scores[language] = score_overall(in_language, seed)
    return scores


def score_by_severity(cases: Sequence[ScoredCase], seed: int) -> dict[str, GroupScore]:
    """Score each severity that occurs. Precision is that of its findings; recall, that of its labels."""
    scores: dict[str, GroupScore] = {}
    for severity in _SEVERITY_ORDER:
        tallies = [scored.tally(severity) for scored in cases]
        if any(tally.findings or tally.labels for tally in tallies):
            scores[severity or "unrated"] = _score_rates(tallies, seed)
    return scores


def _remarks_to_score(remarks: Sequence[Remark], *, defects_only: bool) -> dict[int, Remark]:
    return {index: remark for index, remark in enumerate(remarks) if remark.is_defect or not defects_only}


def _score_rates(tallies: Sequence[Tally], seed: int) -> GroupScore:
    total = _sum_tallies(tallies)
    resampled = [_rates(_sum_tallies(sample)) for sample in _resample(tallies, seed)]
    figures = {}
    for name, value in _rates(total).items():
        figures[name] = Figure(value, _interval([rates[name] for rates in resampled]))
    return GroupScore(len(tallies), total, figures)


def _sum_tallies(tallies: Sequence[Tally]) -> Tally:
    columns = zip(Tally(0, 0, 0, 0), *tallies, strict=True)
    return Tally(*map(sum, columns))


def _rates(tally: Tally) -> dict[str, float | None]:
    precision = tally.right / tally.findings if tally.findings else None
    recall = tally.found / tally.labels if tally.labels else None
    return {"precision": precision, "recall": recall, "f1": _f1(precision, recall)}


def _f1(precision: float | None, recall: float | None) -> float | None:
    if precision == 0 or recall == 0:  # either at zero makes it zero, whatever the other would be
        return 0.0
    if precision is None or recall is None:
        return None
    return 2 * precision * recall / (precision + recall)


def _mean(values: Sequence[float | None], seed: int) -> Figure:
    """The mean, if every case reports a value: a mean of only some would pass for the mean of all."""
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return Figure(None, None)
    resampled = [fmean(sample) for sample in _resample(known, seed)]
    return Figure(fmean(known), _interval(resampled))


def _resample(cases: Sequence[T], seed: int) -> list[list[T]]:
    """Draw bootstrap samples of whole cases, since the findings of one change are not independent."""
    if len(cases) < 2:
        return []
    generator = random.Random(seed)
    return [generator.choices(cases, k=len(cases)) for _ in range(RESAMPLES)]


def _interval(values: Sequence[float | None]) -> tuple[float, float] | None:
    """The middle 95% of the values that are defined."""
    defined = [value for value in values if value is not None]
    if len(defined) < 2:
        return None
    cuts = quantiles(defined, n=40, method="inclusive")
    return cuts[0], cuts[-1]
