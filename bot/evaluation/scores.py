"""From matched cases to figures, each with its uncertainty."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, quantiles
from typing import NamedTuple, TypeVar

from bot.evaluation.cases import Attempt, Case, Remark
from bot.evaluation.matching import one_to_one
from bot.evaluation.runner import CaseResult
from reviewers.findings.finding import SEVERITIES

T = TypeVar("T")
RESAMPLES = 1000
SPENDING = ("calls", "input_tokens", "output_tokens", "cost", "seconds")
_RATINGS = (*SEVERITIES, None)


class Tally(NamedTuple):
    """Within one severity `right` and `found` can differ: a high finding may match a low label."""

    findings: int
    right: int
    labels: int
    found: int


@dataclass(frozen=True)
class Scored:
    case: Case
    attempt: Attempt
    matched: list[tuple[Remark, Remark]]
    unmatched: list[Remark]
    missed: list[Remark]
    known_wrong: int  # unmatched findings that say what a rejected label says

    def tally(self, *severities: str | None) -> Tally:
        def among(remarks: Sequence[Remark]) -> int:
            return sum(remark.severity in severities for remark in remarks)

        right, found = among([f for f, _ in self.matched]), among([label for _, label in self.matched])
        return Tally(right + among(self.unmatched), right, found + among(self.missed), found)


@dataclass(frozen=True)
class Figure:
    value: float | None  # None where it is undefined or was not reported
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Group:
    cases: int
    tally: Tally
    figures: dict[str, Figure]


def score(result: CaseResult, *, defects_only: bool) -> Scored:
    findings, labels = (
        {at: remark for at, remark in enumerate(remarks) if remark.is_defect or not defects_only}
        for remarks in (result.attempt.findings, result.case.valid)
    )
    usable = [(f, n) for f, n in result.pairs if f in findings and n in labels]
    gravest_first = sorted(usable, key=lambda pair: (_rank(findings[pair[0]]), _rank(labels[pair[1]]), pair))
    matched = [(findings.pop(f), labels.pop(n)) for f, n in one_to_one(gravest_first)]
    wrong = {f for f, n in result.pairs if f in findings and n >= len(result.case.valid)}
    return Scored(result.case, result.attempt, matched, [*findings.values()], [*labels.values()], len(wrong))


def overall(scored: Sequence[Scored], seed: int) -> Group:
    """Rates pool the cases' counts; spending is a mean a case."""
    group = _rates([case.tally(*_RATINGS) for case in scored], seed)
    spending = {name: _mean([getattr(case.attempt, name) for case in scored], seed) for name in SPENDING}
    return Group(group.cases, group.tally, group.figures | spending)


def by_language(scored: Sequence[Scored], seed: int) -> dict[str, Group]:
    languages = sorted({case.case.language for case in scored})
    return {name: overall([c for c in scored if c.case.language == name], seed) for name in languages}


def by_severity(scored: Sequence[Scored], seed: int) -> dict[str, Group]:
    """Precision is that of the findings of a severity; recall, that of the labels."""
    tallies = {name or "unrated": [case.tally(name) for case in scored] for name in _RATINGS}
    return {name: _rates(rows, seed) for name, rows in tallies.items() if any(map(any, rows))}


def _rank(remark: Remark) -> int:
    return _RATINGS.index(remark.severity)


def _rates(tallies: Sequence[Tally], seed: int) -> Group:
    draws = [_rates_of(_total(drawn)) for drawn in _resamples(tallies, seed)]
    figures = {
        name: Figure(value, _interval([rate for draw in draws if (rate := draw[name]) is not None]))
        for name, value in _rates_of(_total(tallies)).items()
    }
    return Group(len(tallies), _total(tallies), figures)


def _total(tallies: Sequence[Tally]) -> Tally:
    return Tally(*map(sum, zip(Tally(0, 0, 0, 0), *tallies, strict=True)))


def _rates_of(tally: Tally) -> dict[str, float | None]:
    precision = tally.right / tally.findings if tally.findings else None
    recall = tally.found / tally.labels if tally.labels else None
    if precision and recall:
        f1: float | None = 2 * precision * recall / (precision + recall)
    else:  # either at zero makes it zero, whatever the other would be
        f1 = 0.0 if recall == 0 or precision == 0 else None
    return {"precision": precision, "recall": recall, "f1": f1}


def _mean(values: Sequence[float | None], seed: int) -> Figure:
    """A mean of only the cases that report a figure would pass for the mean of all."""
    known = [value for value in values if value is not None]
    if not known or len(known) < len(values):
        return Figure(None, None)
    return Figure(fmean(known), _interval([fmean(drawn) for drawn in _resamples(known, seed)]))


def _resamples(cases: Sequence[T], seed: int) -> list[list[T]]:
    """Whole cases are drawn, since the findings of one change are not independent."""
    draw = random.Random(seed)
    return [draw.choices(cases, k=len(cases)) for _ in range(RESAMPLES)] if len(cases) > 1 else []


def _interval(draws: Sequence[float]) -> tuple[float, float] | None:
    """The middle 95%."""
    if len(draws) < 2:
        return None
    cuts = quantiles(draws, n=40, method="inclusive")
    return cuts[0], cuts[-1]
