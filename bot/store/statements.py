"""What all code that runs statements shares: upserts, threads, and coping with outages."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from functools import wraps
from importlib import import_module
from typing import Any, ParamSpec, TypeVar

from sqlalchemy import Connection, Table
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolExhausted
from tenacity import retry, retry_if_exception_type, stop_after_attempt

P = ParamSpec("P")
T = TypeVar("T")

OUTAGES = (OperationalError, PoolExhausted)

# A restart of the database cuts off the statement in flight. Inside a review, that error would look like
# a crash of the unit that made it.
retry_once_on_outage = retry(retry=retry_if_exception_type(OUTAGES), stop=stop_after_attempt(2), reraise=True)


def insert_into(connection: Connection, table: Table) -> Any:
    """Start an INSERT that supports ON CONFLICT, which SQLAlchemy offers only in each dialect's module."""
    dialect = import_module(f"sqlalchemy.dialects.{connection.dialect.name}")
    return dialect.insert(table)


def upsert(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert rows, or update those that exist. Columns that the rows leave out keep their values."""
    insert = insert_into(connection, table)
    updates = {name: insert.excluded[name] for name in rows[0] if name not in table.primary_key.columns}
    statement = insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=updates)
    connection.execute(statement, rows)


def threaded(function: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Turn a blocking function into a coroutine function that runs it in a thread."""

    @wraps(function)
    async def run(*arguments: P.args, **keywords: P.kwargs) -> T:
        return await asyncio.to_thread(function, *arguments, **keywords)

    return run
