from collections.abc import Mapping, Sequence
from contextlib import suppress

from sqlalchemy import Connection, Engine

from bot.store.database import OUTAGES, again_if_cut_off, insert_into, threaded
from bot.store.tables import spend


class SqlLedger:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    @threaded
    @again_if_cut_off  # at worst it charges twice, which passes no ceiling
    def reserve(self, day: str, ceilings: Mapping[str, int], tokens: int) -> str | None:
        with self._engine.connect() as connection:
            for account, ceiling in ceilings.items():
                if _charge(connection, day, account, tokens) > ceiling:
                    return account  # and the uncommitted charges roll back
            connection.commit()
        return None

    @threaded
    def adjust(self, day: str, accounts: Sequence[str], tokens: int) -> None:
        """The answer is paid for, so in an outage the reservation stands instead."""
        with suppress(*OUTAGES), self._engine.begin() as connection:
            for account in accounts:
                _charge(connection, day, account, tokens)


def _charge(connection: Connection, day: str, account: str, tokens: int) -> int:
    insert = insert_into(connection, spend).values(day=day, account=account, tokens=tokens)
    add = insert.on_conflict_do_update(
        index_elements=["day", "account"], set_={"tokens": spend.c.tokens + tokens}
    )
    return int(connection.execute(add.returning(spend.c.tokens)).scalar_one())
