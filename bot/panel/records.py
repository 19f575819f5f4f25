"""Reading what was recorded. Every query here is confined to one visitor's repositories."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, cast

from pydantic import Discriminator
from sqlalchemy import BigInteger, ColumnElement, Connection, Row, Table, case, func, or_, select

from bot.panel.auth import Visitor
from bot.store.schema import conventions, finding_weeks, run_days, run_events, run_findings, run_sources, runs
from bot.store.serialization import decode
from reviewers.agent.events import Event
from reviewers.review.recording import SILENCE_SECONDS, Run

_EVENT = cast(type[Event], Annotated[Event, Discriminator("kind")])
_LISTED = (
    "id",
    "source",
    "pull",
    "scope",
    "started_at",
    "finished_at",
    "tokens",
    "cost",
    "findings",
    "gravest",
)
Rows = Sequence[Row[*tuple[Any, ...]]]


class Records:
    def __init__(self, connection: Connection, visitor: Visitor) -> None:
        self._connection = connection
        self._recorded = {row.source: row.name for row in connection.execute(select(run_sources))}
        writable = visitor.repositories
        self.names = self._recorded if writable is None else {str(id): name for id, name in writable.items()}
        self._chosen = list(self.names)

    @property
    def with_runs(self) -> list[str]:
        return sorted((self.names[source] for source in self.names.keys() & self._recorded), key=str.lower)

    def narrow_to(self, name: str) -> str | None:
        """The repository's present name, if the visitor may see it. It may have been renamed since."""
        for names in (self.names, self._recorded):
            if sources := [source for source in self.names if names.get(source, "").lower() == name.lower()]:
                self._chosen = sources  # several, for the owner of the database, if a name was used again
                return self.names[sources[0]]
        return None

    def runs(self, pull: int | None, outcome: str | None, after: tuple[float, str], most: int) -> Rows:
        query = select(*runs.c[_LISTED], _outcome().label("outcome")).where(self._within(runs))
        if pull:
            query = query.where(runs.c.pull == pull)
        if outcome:
            query = query.where(runs.c.outcome == ("running" if outcome == "interrupted" else outcome))
        if outcome in ("running", "interrupted"):
            query = query.where(_outcome() == outcome)
        # The first page has this bound too: without it, SQLite picks an index that it must then sort.
        started, id = runs.c.started_at, runs.c.id
        query = query.where(started <= after[0], or_(started < after[0], id < after[1]))
        newest_first = query.order_by(started.desc(), id.desc())
        return self._connection.execute(newest_first.limit(most)).all()

    def run(self, id: str) -> Run | None:
        query = select(runs.c.run, runs.c.source, _outcome()).where(runs.c.id == id, self._within(runs))
        if not (row := self._connection.execute(query).first()):
            return None
        return replace(decode(Run, row[0]), repository=self.names[row[1]], outcome=row[2])

    def events(self, run: Run) -> list[tuple[float, Event]]:
        query = select(run_events.c.at, run_events.c.event).filter_by(run=run.id).order_by(run_events.c.id)
        return [(at, decode(_EVENT, event)) for at, event in self._connection.execute(query)]

    def latest_states(self, run: Run) -> dict[str, str]:
        query = select(*run_findings.c["id", "state"]).filter_by(source=str(run.repository_id), pull=run.pull)
        return {row.id: row.state for row in self._connection.execute(query)}

    def spend(self, first_day: int, by: str) -> Rows:
        amounts = (column for column in run_days.c if not column.primary_key)
        return self._sums(run_days, [by], run_days.c.day >= first_day, {c.name: c for c in amounts})

    def fates(self, first_week: int, by: list[str], ignored_before: int) -> Rows:
        sums = finding_weeks.c
        still_open = sums.total - sums.fixed - sums.dismissed - sums.withdrawn
        amounts: dict[str, ColumnElement[int]] = {c.name: c for c in sums if not c.primary_key}
        amounts["ignored"] = case((sums.week < ignored_before, still_open), else_=0)
        return self._sums(finding_weeks, by, (sums.week >= first_week) & (sums.total > 0), amounts)

    def conventions(self, after: int, most: int) -> Rows:
        ids = [int(source) for source in self._chosen if source.isdecimal()]
        query = select(conventions).where(conventions.c.repository_id.in_(ids), conventions.c.number > after)
        return self._connection.execute(query.order_by("number").limit(most)).all()

    def _sums(self, table: Table, by: list[str], when: ColumnElement[bool], amounts: dict[str, Any]) -> Rows:
        totals = (func.sum(amount).cast(BigInteger).label(name) for name, amount in amounts.items())
        keys = [table.c[name] for name in by]
        query = select(*keys, *totals).where(self._within(table), when)
        return self._connection.execute(query.group_by(*keys)).all()

    def _within(self, table: Table) -> ColumnElement[bool]:
        return table.c.source.in_([source for source in self._chosen if source in self._recorded])


def _outcome() -> ColumnElement[str]:
    silent = (runs.c.outcome == "running") & (runs.c.saved_at < time.time() - SILENCE_SECONDS)
    return case((silent, "interrupted"), else_=runs.c.outcome)
