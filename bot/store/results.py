import time
from collections.abc import Mapping, Sequence

from sqlalchemy import Engine, select

from bot.store.database import again_if_cut_off, decode, encode, upsert
from bot.store.tables import results
from reviewers.review.cache import ChunkResult


class SqlReviewCache:
    """The engine's memory of one pull request, or of one local repository."""

    def __init__(self, engine: Engine, subject: str, fresh_since: float = 0) -> None:
        self._engine, self._subject, self._fresh_since = engine, subject, fresh_since

    def recall(self, keys: Sequence[str]) -> Mapping[str, ChunkResult]:
        query = select(results.c.key, results.c.result).where(
            results.c.subject == self._subject,
            results.c.stored_at >= self._fresh_since,
            results.c.key.in_(keys),
        )
        with self._engine.connect() as connection:
            return {key: decode(ChunkResult, stored) for key, stored in connection.execute(query)}

    @again_if_cut_off
    def keep(self, finished: Mapping[str, ChunkResult]) -> None:
        common = {"subject": self._subject, "stored_at": time.time()}
        if rows := [common | {"key": key, "result": encode(result)} for key, result in finished.items()]:
            with self._engine.begin() as connection:
                upsert(connection, results, rows)
