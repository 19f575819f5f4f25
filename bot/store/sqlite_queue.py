"""SQLite connections whose writers wait in a queue.

Left to itself, SQLite makes a waiting writer sleep and try again, ever more rarely, so under load one can
starve for seconds while newcomers overtake it. Between processes, its own lock still decides.
"""

import sqlite3
import threading
from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any, Self

_BUSY_SECONDS = 30
_WRITE_KEYWORDS = ("INSERT", "UPDATE", "DELETE", "BEGIN")

# An ordinary writer takes both locks. An urgent one skips the first, so it waits only for the current writer.
_queue_lock = threading.Lock()
_write_lock = threading.Lock()
urgent = ContextVar("urgent", default=False)


class _QueuingCursor(sqlite3.Cursor):
    connection: "_QueuingConnection"

    def execute(self, statement: str, parameters: Any = (), /) -> Self:
        self.connection.await_turn(statement)
        return super().execute(statement, parameters)

    def executemany(self, statement: str, rows: Any, /) -> Self:
        self.connection.await_turn(statement)
        return super().executemany(statement, rows)


class _QueuingConnection(sqlite3.Connection):
    _held: Sequence[threading.Lock] = ()

    def cursor(self, factory: Any = _QueuingCursor) -> Any:
        return super().cursor(factory)

    def await_turn(self, statement: str) -> None:
        """Take the locks before a transaction's first write. They are held until it ends."""
        if not self._held and statement.lstrip().startswith(_WRITE_KEYWORDS):
            locks = [_write_lock] if urgent.get() else [_queue_lock, _write_lock]
            self._held = [lock for lock in locks if lock.acquire(timeout=_BUSY_SECONDS)]

    def commit(self) -> None:
        super().commit()
        self._end_turn()

    def rollback(self) -> None:
        super().rollback()
        self._end_turn()

    def close(self) -> None:
        super().close()
        self._end_turn()

    def _end_turn(self) -> None:
        held = self._held
        self._held = ()
        for lock in reversed(held):
            lock.release()


CONNECT_ARGUMENTS = {"timeout": _BUSY_SECONDS, "factory": _QueuingConnection}
