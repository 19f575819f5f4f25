"""The tokens that each account has spent each day, for the daily ceilings."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from sqlalchemy import Connection, Engine

from bot.store.schema import spend
from bot.store.statements import OUTAGES, insert_into, retry_once_on_outage, threaded


class SqlLedger:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @threaded
    @retry_once_on_outage  # at worst it charges twice, which lets nobody pass a ceiling
    def reserve(self, day: str, ceilings: Mapping[str, int], tokens: int) -> str | None:
        """Charge every account, or charge none and return the first that would pass its ceiling."""
        with self._engine.connect() as connection:
            for account, ceiling in ceilings.items():
                if _charge(connection, day, account, tokens) > ceiling:
                    return account  # and the uncommitted charges roll back
            connection.commit()
        return None

    @threaded
    def adjust(self, day: str, accounts: Sequence[str], tokens: int) -> None:
        """Correct a reservation by so many tokens.

        In an outage the reservation stands, since an error would lose an answer that is paid for.
        """
        with suppress(*OUTAGES), self._engine.begin() as connection:
            for account in accounts:
                _charge(connection, day, account, tokens)


def _charge(connection: Connection, day: str, account: str, tokens: int) -> int:
    """Add tokens to an account, and return its total for the day."""
    insert = insert_into(connection, spend).values(day=day, account=account, tokens=tokens)
    add = insert.on_conflict_do_update(
        index_elements=["day", "account"], set_={"tokens": spend.c.tokens + tokens}
    )
    total = connection.execute(add.returning(spend.c.tokens)).scalar_one()
    return int(total)
