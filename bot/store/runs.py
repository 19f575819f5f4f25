"""Writing recorded runs. A writer first locks its repository's row in `run_sources`."""

import time
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Engine, exists, select

from bot.store.database import encode, threaded, upsert
from bot.store.run_sums import FINDING_SUMS, RUN_SUMS
from bot.store.run_tables import (
    day_of,
    finding_weeks,
    run_days,
    run_events,
    run_findings,
    run_sources,
    runs,
    week_of,
)
from reviewers.agent.events import Event
from reviewers.base.text import printable
from reviewers.findings.finding import Finding
from reviewers.review.recording import Run

_COPIED = ("id", "installation", "repository_id", "pull", "started_at", "finished_at", "outcome")


class SqlRunLog:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @threaded
    def save(self, run: Run, new_events: Sequence[tuple[float, Event]]) -> None:
        row = row_of(run)
        with self._engine.begin() as connection:
            upsert(connection, run_sources, [{"source": row["source"], "name": row["repository"]}])
            with RUN_SUMS.following(connection, runs.c.id == run.id):
                upsert(connection, runs, [row])
            if new_events:
                events = [{"run": run.id, "at": at, "event": encode(event)} for at, event in new_events]
                connection.execute(run_events.insert(), events)
            if run.report and run.pull:
                _replace_findings(connection, row["source"], run, run.report.history.findings)

    @threaded
    def restate(self, repository_id: int, pull: int, finding: Finding) -> None:
        source, key = str(repository_id), run_findings.c
        chosen = key.source == source, key.pull == pull, key.id == finding.id
        with self._engine.begin() as connection:
            connection.execute(select(run_sources).filter_by(source=source).with_for_update())
            with FINDING_SUMS.following(connection, *chosen):
                connection.execute(run_findings.update().where(*chosen).values(state=finding.state))

    @threaded
    def delete(self, before: float | None = None, installation: int | None = None) -> None:
        """The runs that meet every condition given, and all that hangs on them."""
        chosen = [] if before is None else [runs.c.started_at < before]
        chosen += [] if installation is None else [runs.c.installation == installation]
        if not chosen:
            raise ValueError("say which runs to delete")
        ids = select(runs.c.id).where(*chosen)
        with self._engine.begin() as connection:
            connection.execute(select(run_sources).order_by("source").with_for_update())
            FINDING_SUMS.add(connection, run_findings.c.run.in_(ids), sign=-1)
            RUN_SUMS.add(connection, *chosen, sign=-1)
            for table in (run_events, run_findings):
                connection.execute(table.delete().where(table.c.run.in_(ids)))
            connection.execute(runs.delete().where(*chosen))
            for table in (run_days, finding_weeks):
                connection.execute(table.delete().filter_by(total=0))
            connection.execute(
                run_sources.delete().where(~exists().where(runs.c.source == run_sources.c.source))
            )


def row_of(run: Run) -> dict[str, Any]:
    reviewed = run.report and run.report.status != "needs_confirmation"
    findings = run.report.findings if run.report and reviewed else None
    return {name: getattr(run, name) for name in _COPIED} | {
        "source": printable(str(run.repository_id or run.repository)),
        "repository": printable(run.repository),
        "scope": printable(run.scope),
        "day": day_of(run.started_at),
        "saved_at": time.time(),
        "tokens": run.usage.tokens,
        "cost": run.usage.cost,
        "findings": None if findings is None else len(findings),
        "gravest": findings[0].severity if findings else None,
        "run": encode(run),
    }


def _replace_findings(connection: Connection, source: str, run: Run, findings: Sequence[Finding]) -> None:
    """A report speaks for its whole pull request: what it lacks came from one that a push overtook."""
    chosen = run_findings.c.source == source, run_findings.c.pull == run.pull
    with FINDING_SUMS.following(connection, *chosen):
        earlier = connection.execute(run_findings.delete().where(*chosen).returning(run_findings))
        raised = {row.id: row.week for row in earlier}
        rows = [
            {"source": source, "pull": run.pull, "run": run.id, "id": finding.id, "state": finding.state}
            | {
                "week": raised.get(finding.id, week_of(run.started_at)),
                "category": printable(finding.category),
            }
            for finding in findings
        ]
        if rows:
            connection.execute(run_findings.insert(), rows)
