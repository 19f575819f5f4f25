"""Opening the database, and what all its tables' code shares."""

import asyncio
import fcntl
import json
from collections.abc import Callable, Coroutine, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from pydantic import SecretStr, TypeAdapter
from sqlalchemy import (
    URL,
    Connection,
    Dialect,
    Engine,
    Table,
    create_engine,
    event,
    func,
    inspect,
    make_url,
    select,
    text,
)
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolExhausted
from tenacity import retry, retry_if_exception_type, stop_after_attempt, stop_after_delay, wait_fixed

from bot.store.sqlite_queue import CONNECT_ARGUMENTS
from reviewers.base.errors import InputError

_MIGRATIONS = Path(__file__).with_name("migrations")
REVISION = max(file.name[1:5] for file in _MIGRATIONS.glob("versions/v*.py"))  # v0001_name.py
OUTAGES = (OperationalError, PoolExhausted)
_MIGRATION_LOCK = int.from_bytes(b"linepin")
_RESTART_SECONDS = 30
# Without these, a host that vanishes holds a connection for a quarter of an hour.
_LIBPQ_DEFAULTS = {"connect_timeout": "5", "tcp_user_timeout": "10000", "keepalives_idle": "10"}
P = ParamSpec("P")
T = TypeVar("T")

# A restart of the database cuts off the statement in flight. Inside a review, that error would look like
# a crash of the unit that made it.
retry_once_on_outage = retry(retry=retry_if_exception_type(OUTAGES), stop=stop_after_attempt(2), reraise=True)


def open_database(data_dir: Path, url: SecretStr | None = None) -> Engine:
    """Open and migrate PostgreSQL at `url`, or without one, SQLite in the data folder."""
    folder = data_dir.expanduser().resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        lock = (folder / "migration.lock").open("w")
    except OSError as error:
        raise InputError(f"LINEPIN_DATA_DIR: cannot write to {folder}: {error.strerror}") from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if url:
            return _open_postgresql(_parse_url(url))
        return _open_sqlite(folder / "linepin.db")


def _open_sqlite(file: Path) -> Engine:
    url = URL.create("sqlite", database=str(file))
    engine = create_engine(url, connect_args=CONNECT_ARGUMENTS, max_overflow=-1, hide_parameters=True)
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA journal_mode=WAL")
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # or a kill would leave half a migration
        _migrate(connection)
    return engine


def _parse_url(secret: SecretStr) -> URL:
    with suppress(ArgumentError, ValueError):
        url = make_url(secret.get_secret_value().strip())
        password_in_host = "@" in (url.host or "")  # it had an unescaped @; errors would repeat the rest
        if url.get_backend_name() in ("postgres", "postgresql") and not password_in_host:
            return url.set(drivername="postgresql+psycopg", query={**_LIBPQ_DEFAULTS, **url.query})
    raise InputError(
        "LINEPIN_DATABASE_URL: expected postgresql://USER:PASSWORD@HOST/NAME, the password URL-encoded"
    )


def _open_postgresql(url: URL) -> Engine:
    engine = create_engine(url, pool_pre_ping=True, pool_size=8, max_overflow=2, hide_parameters=True)
    try:
        with engine.begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
            _migrate(connection)
    except DBAPIError as error:
        reason = str(error.orig).splitlines()[0]
        raise InputError(f"LINEPIN_DATABASE_URL: {reason}") from None
    event.listen(engine, "do_connect", _connect_with_retries)
    return engine


@retry(stop=stop_after_delay(_RESTART_SECONDS), wait=wait_fixed(0.5), reraise=True)
def _connect_with_retries(dialect: Dialect, _: object, arguments: Any, keywords: Any) -> Any:
    """Wait out a restart of the database. Done here, that fails no review and repeats no statement."""
    return dialect.connect(*arguments, **keywords)


def _migrate(connection: Connection) -> None:
    revision = None
    if inspect(connection).has_table("alembic_version"):
        revision = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if revision and revision > REVISION:
        raise InputError("the database was written by a newer Linepin; upgrade this one")
    if revision != REVISION:
        from alembic import command, config  # slow to import, and rarely needed

        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
        command.upgrade(settings, "head")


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


def encode(value: Any) -> str:
    """Write a dataclass as JSON. This uses `json`, not pydantic, because file names need not be UTF-8."""
    return json.dumps(value, default=_field_values)


def decode(kind: type[T], stored: str) -> T:
    """Read back what `encode` wrote."""
    adapter = _adapter(cast(Hashable, kind))
    value: T = adapter.validate_python(json.loads(stored))
    return value


def _field_values(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in instance.__dataclass_fields__}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
