"""Saving a database as text, and restoring it in SQLite or PostgreSQL.

The schemas are the release's own, one for each engine. The rows are shared, and include the job tables'.
"""

import json
import re
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

import psycopg

from tests.postgres import PROGRAMS

DAY_SECONDS = 86_400
DOWNTIME_SECONDS = 600
EPOCH_TIME = re.compile(r"\b(\d{10})(\d{3})?\b")  # in seconds or milliseconds
POSTGRESQL_NOISE = re.compile(r"^(--.*|\\.*|SET .*|SELECT pg_catalog.set_config.*|)\n", re.MULTILINE)
SERIAL_COLUMNS = """
    SELECT table_schema || '.' || table_name, column_name FROM information_schema.columns
    WHERE column_default LIKE 'nextval%'
"""


def save_sqlite(file, folder):
    """Write the schema and the rows. Null columns are left out."""
    with closing(sqlite3.connect(file)) as database:
        database.row_factory = sqlite3.Row
        objects = database.execute("SELECT * FROM sqlite_master WHERE name NOT LIKE 'sqlite_%'").fetchall()
        tables = sorted(each["name"] for each in objects if each["type"] == "table")
        lines = []
        for table in tables:
            for row in database.execute(f"SELECT * FROM {table}"):
                values = {column: value for column, value in dict(row).items() if value is not None}
                lines.append(json.dumps([table, values]) + "\n")
    (folder / "sqlite.sql").write_text("".join(" ".join(each["sql"].split()) + ";\n" for each in objects))
    (folder / "rows.jsonl").write_text("".join(lines))


def save_postgresql_schema(url, folder):
    dump = subprocess.check_output([PROGRAMS / "pg_dump", "--schema-only", "--no-owner", url], text=True)
    (folder / "postgresql.sql").write_text(POSTGRESQL_NOISE.sub("", dump))


def load_sqlite(folder, file):
    with closing(sqlite3.connect(file)) as database, database:
        database.executescript(f"BEGIN; {(folder / 'sqlite.sql').read_text()}")
        for table, row in recent_rows(folder):
            database.execute(_insert(table, row, "?"), list(row.values()))


def load_postgresql(folder, url):
    with psycopg.connect(url, options="-c search_path=public,dbos") as database:
        database.execute((folder / "postgresql.sql").read_text())
        for table, row in recent_rows(folder):
            # As text, which PostgreSQL converts to the column's type: SQLite's booleans are numbers.
            database.execute(_insert(table, row, "%s"), [str(value) for value in row.values()])
        for table, column in database.execute(SERIAL_COLUMNS).fetchall():
            sequence = f"pg_get_serial_sequence('{table}', '{column}')"
            database.execute(f"SELECT setval({sequence}, MAX({column})) FROM {table}")


def stored_rows(folder, table):
    rows = map(json.loads, (folder / "rows.jsonl").read_text().splitlines())
    return [row for name, row in rows if name == table]


def recent_rows(folder):
    """Yield each table's name and row, dated as if the server had stopped a few minutes ago."""
    stopped_at = int(time.time()) - DOWNTIME_SECONDS
    captured_at = int(max(row["touched_at"] for row in stored_rows(folder, "pulls")))

    def shifted(match):
        seconds = int(match[1])
        if abs(seconds - captured_at) > 2 * DAY_SECONDS:  # an id
            return match[0]
        return f"{seconds - captured_at + stopped_at}{match[2] or ''}"

    text = EPOCH_TIME.sub(shifted, (folder / "rows.jsonl").read_text())
    for table, row in map(json.loads, text.splitlines()):
        dates = _dates(table, stopped_at)
        yield table, {column: dates.get(column, value) for column, value in row.items()}


def _dates(table, moment):
    """Return the values of the columns that follow the calendar, and so cannot just be shifted."""
    date = datetime.fromtimestamp(moment, UTC).date()
    day = moment // DAY_SECONDS
    return {
        "day": date.isoformat() if table == "spend" else day,
        "week": day - date.weekday(),
        "delay_until_epoch_ms": moment * 1000,  # a job that waited for midnight is due
    }


def _insert(table, row, placeholder):
    columns = ", ".join(f'"{column}"' for column in row)
    return f"INSERT INTO {table} ({columns}) VALUES ({', '.join([placeholder] * len(row))})"
