"""The figures and charts of the "Over time" page."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from bot.panel import formats
from bot.panel.records import Records, Rows
from bot.store.schema import DAY_SECONDS, day_of, week_of

# What became of a finding. An open one is "recent" if it was raised this week or last, and then "ignored".
FINDING_STATUSES = ("fixed", "dismissed", "withdrawn", "ignored", "recent")


@dataclass(frozen=True)
class SpendTotals:
    """What some runs used. The fields are named for the columns of `run_days`."""

    total: int = 0  # runs
    tokens: int = 0
    microdollars: int = 0
    unpriced: int = 0  # runs whose price is unknown
    reviews: int = 0
    milliseconds: int = 0  # that the reviews took

    @property
    def dollars(self) -> float | None:
        """The cost of the runs whose price is known. None where zero would only mean "unknown"."""
        if self.unpriced and not self.microdollars:
            return None
        return self.microdollars / 1e6

    @property
    def mean_seconds(self) -> float | None:
        """How long a review took."""
        if not self.reviews:
            return None
        return self.milliseconds / 1000 / self.reviews


class BarSegment(NamedTuple):
    """One status's part of a stacked bar. `start` and `size` are in percent of the bar."""

    status: str
    findings: int
    start: float
    size: float


@dataclass(frozen=True)
class FindingCounts:
    """How many findings have each status."""

    total: int = 0
    fixed: int = 0
    dismissed: int = 0
    withdrawn: int = 0
    ignored: int = 0

    @property
    def recent(self) -> int:
        return self.total - self.fixed - self.dismissed - self.withdrawn - self.ignored

    @property
    def segments(self) -> list[BarSegment]:
        """A stacked bar of the statuses that occur."""
        segments = []
        start = 0.0
        for status in FINDING_STATUSES:
            if findings := getattr(self, status):
                size = 100 * findings / self.total
                segments.append(BarSegment(status, findings, start, size))
                start += size
        return segments


class CategoryTotals(NamedTuple):
    name: str
    findings: FindingCounts


class RepositoryTotals(NamedTuple):
    name: str
    spend: SpendTotals
    findings: FindingCounts


@dataclass(frozen=True)
class Chart:
    """A bar for each day, except those whose value is unknown."""

    values: Mapping[int, float | None]  # by day
    label: Callable[[float], str]

    @property
    def top(self) -> float:
        """A round number at or above the highest bar, or 0 if there are no bars."""
        highest = max((value for value in self.values.values() if value), default=0)
        if not highest:
            return 0
        power: float = 10 ** math.floor(math.log10(highest))
        return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= highest)


class Trends:
    """The totals of a period: this week so far, and the whole weeks before it.

    Days are counted from 1970, and a week goes by the day of its Monday.
    """

    def __init__(self, records: Records, weeks: int) -> None:
        now = time.time()
        this_week = week_of(now)
        last_week = week_of(now - 7 * DAY_SECONDS)
        first_week = this_week - 7 * (weeks - 1)
        self.weeks = range(first_week, this_week + 1, 7)
        self.days = range(first_week, day_of(now) + 1)

        spend_rows = records.sum_spend(first_week, group_by=["day"])
        self.spend = _sum_rows(SpendTotals, spend_rows)
        self.spend_by_day = _sum_rows_by("day", SpendTotals, spend_rows)

        finding_rows = records.count_findings(first_week, ["week", "category"], ignored_before=last_week)
        self.findings = _sum_rows(FindingCounts, finding_rows)
        empty_weeks = dict.fromkeys(self.weeks, FindingCounts())
        self.findings_by_week = empty_weeks | _sum_rows_by("week", FindingCounts, finding_rows)

        self.categories = _rank_categories(finding_rows)
        self.repositories = _rank_repositories(records, first_week, ignored_before=last_week)

    @property
    def charts(self) -> dict[str, Chart]:
        """The daily charts, by title."""
        days = {day: self.spend_by_day.get(day, SpendTotals()) for day in self.days}
        dollars = {day: spend.dollars for day, spend in days.items()}
        tokens = {day: spend.tokens for day, spend in days.items()}
        seconds = {day: spend.mean_seconds for day, spend in days.items()}
        return {
            "Spend a day": Chart(dollars, formats.dollars),
            "Tokens a day": Chart(tokens, formats.compact),
            "Mean time to review": Chart(seconds, formats.duration),
        }


def _rank_categories(finding_rows: Rows) -> list[CategoryTotals]:
    """Total each category, the one with most findings first."""
    by_category = _sum_rows_by("category", FindingCounts, finding_rows)
    categories = [CategoryTotals(name, findings) for name, findings in by_category.items()]
    return sorted(categories, key=lambda category: (-category.findings.total, category.name))


def _rank_repositories(records: Records, first_week: int, ignored_before: int) -> list[RepositoryTotals]:
    """Total each repository, the one that used most tokens first."""
    spend_rows = records.sum_spend(first_week, group_by=["source"])
    finding_rows = records.count_findings(first_week, ["source"], ignored_before)
    spend = _sum_rows_by("source", SpendTotals, spend_rows)
    findings = _sum_rows_by("source", FindingCounts, finding_rows)
    repositories = [
        RepositoryTotals(
            name=records.names[source],
            spend=spend.get(source, SpendTotals()),
            findings=findings.get(source, FindingCounts()),
        )
        for source in spend | findings
    ]
    return sorted(repositories, key=lambda repository: (-repository.spend.tokens, repository.name))


T = TypeVar("T", SpendTotals, FindingCounts)


def _sum_rows_by(column: str, kind: type[T], rows: Rows) -> dict[Any, T]:
    """Add up the rows that share a value of `column`, for each such value."""
    key = attrgetter(column)
    groups = groupby(sorted(rows, key=key), key)
    return {value: _sum_rows(kind, list(group)) for value, group in groups}


def _sum_rows(kind: type[T], rows: Rows) -> T:
    """Add up the rows into a `kind`, each field from the column of the same name."""
    read_amounts = attrgetter(*(field.name for field in fields(kind)))
    columns = zip(*map(read_amounts, rows), strict=True)
    return kind(*map(sum, columns))
