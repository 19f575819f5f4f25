"""The figures and charts of a period."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from itertools import groupby
from operator import attrgetter
from typing import Any, TypeVar

from bot.panel import formats
from bot.panel.records import Records, Rows
from bot.store.schema import DAY_SECONDS, day_of, week_of

FATES = ("fixed", "dismissed", "withdrawn", "ignored", "recent")


@dataclass(frozen=True)
class Spend:
    total: int = 0  # runs
    tokens: int = 0
    microdollars: int = 0
    unpriced: int = 0
    reviews: int = 0
    milliseconds: int = 0

    @property
    def dollars(self) -> float | None:
        """Of the runs whose price is known."""
        return None if self.unpriced and not self.microdollars else self.microdollars / 1e6

    @property
    def mean_seconds(self) -> float | None:
        return self.milliseconds / 1000 / self.reviews if self.reviews else None


@dataclass(frozen=True)
class Fates:
    total: int = 0
    fixed: int = 0
    dismissed: int = 0
    withdrawn: int = 0
    ignored: int = 0

    @property
    def recent(self) -> int:
        return self.total - self.fixed - self.dismissed - self.withdrawn - self.ignored

    @property
    def parts(self) -> list[tuple[str, int, float, float]]:
        """Each fate that occurs: its count, and where its share starts and how wide it is, in percent."""
        parts, start = [], 0.0
        for fate in FATES:
            if number := getattr(self, fate):
                parts.append((fate, number, start, 100 * number / self.total))
                start += parts[-1][3]
        return parts


@dataclass(frozen=True)
class Chart:
    """A bar a day. A day with nothing known has none."""

    values: Mapping[int, float | None]
    label: Callable[[float], str]

    @property
    def top(self) -> float:
        """A round number at or above the highest bar."""
        highest = max(filter(None, self.values.values()), default=0)
        if not highest:
            return 0
        power: float = 10 ** math.floor(math.log10(highest))
        return next(step * power for step in (1, 2, 3, 4, 6, 8, 10) if step * power >= highest)


T = TypeVar("T", Spend, Fates)


class Trends:
    """This week so far, and the whole weeks before it."""

    def __init__(self, records: Records, weeks: int) -> None:
        now = time.time()
        self.weeks = range(week_of(now) - 7 * (weeks - 1), week_of(now) + 1, 7)
        self.days = range(self.weeks[0], day_of(now) + 1)
        first, last_week = self.weeks[0], week_of(now - 7 * DAY_SECONDS)
        days = records.spend(first, "day")
        cells = records.fates(first, ["week", "category"], ignored_before=last_week)
        self.spend, self.fates = _total(Spend, days), _total(Fates, cells)
        self.by_day = _by("day", Spend, days)
        self.by_week = {week: Fates() for week in self.weeks} | _by("week", Fates, cells)
        self.categories = sorted(_by("category", Fates, cells).items(), key=lambda c: (-c[1].total, c[0]))
        spend = _by("source", Spend, records.spend(first, "source"))
        found = _by("source", Fates, records.fates(first, ["source"], ignored_before=last_week))
        self.repositories = sorted(
            ((records.names[s], spend.get(s, Spend()), found.get(s, Fates())) for s in spend | found),
            key=lambda row: (-row[1].tokens, row[0]),
        )

    @property
    def charts(self) -> dict[str, Chart]:
        days = {day: self.by_day.get(day, Spend()) for day in self.days}
        return {
            "Spend a day": Chart({day: s.dollars for day, s in days.items()}, formats.dollars),
            "Tokens a day": Chart({day: s.tokens for day, s in days.items()}, formats.compact),
            "Mean time to review": Chart({day: s.mean_seconds for day, s in days.items()}, formats.duration),
        }


def _by(column: str, kind: type[T], rows: Rows) -> dict[Any, T]:
    key = attrgetter(column)
    return {value: _total(kind, list(group)) for value, group in groupby(sorted(rows, key=key), key)}


def _total(kind: type[T], rows: Rows) -> T:
    amounts = attrgetter(*(field.name for field in fields(kind)))
    return kind(*map(sum, zip(*map(amounts, rows), strict=True)))
