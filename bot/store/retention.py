"""Deleting what is old, and what belonged to an installation that is gone."""

from datetime import UTC, datetime

from sqlalchemy import Engine, select, union

from bot.store.database import threaded
from bot.store.run_tables import DAY_SECONDS
from bot.store.runs import SqlRunLog
from bot.store.tables import arrivals, conventions, pulls, results, spend, write_turns
from handlers.pull.spend import OUTSIDERS

# An open pull request's row holds its pause and its dismissals, so it outlives the retention period.
_IDLE_PULL_SECONDS = 365 * DAY_SECONDS
_WITH_REPOSITORY = (arrivals, conventions, pulls)


class Retention:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._runs = engine, SqlRunLog(engine)

    async def delete_before(self, moment: float) -> None:
        await self._runs.delete(before=moment)
        await self._delete_rows_before(moment)

    async def delete_installation(self, installation: int) -> None:
        await self._runs.delete(installation=installation)
        await self._delete_rows_of(installation)

    @threaded
    def installations(self) -> set[int]:
        """Those of which anything is kept."""
        with self._engine.connect() as connection:
            return set(
                connection.scalars(union(*(select(table.c.installation) for table in _WITH_REPOSITORY)))
            )

    @threaded
    def _delete_rows_before(self, moment: float) -> None:
        touched_at, day = pulls.c.touched_at, datetime.fromtimestamp(moment, UTC).date().isoformat()
        over = (pulls.c.closed & (touched_at < moment)) | (touched_at < moment - _IDLE_PULL_SECONDS)
        for table, old in (
            (results, results.c.stored_at < moment),
            (arrivals, arrivals.c.stored_at < moment),
            (spend, spend.c.day < day),
            (pulls, over),
        ):
            with self._engine.begin() as connection:
                connection.execute(table.delete().where(old))

    @threaded
    def _delete_rows_of(self, installation: int) -> None:
        owned = (select(t.c.repository_id).filter_by(installation=installation) for t in _WITH_REPOSITORY)
        accounts = [f"installation:{installation}"]
        with self._engine.begin() as connection:
            for repository in connection.scalars(union(*owned)).all():
                connection.execute(results.delete().where(results.c.subject.startswith(f"{repository}-")))
                accounts += [f"repository:{repository}", f"{OUTSIDERS}:{repository}"]
            connection.execute(spend.delete().where(spend.c.account.in_(accounts)))
            for table in (*_WITH_REPOSITORY, write_turns):
                connection.execute(table.delete().filter_by(installation=installation))
