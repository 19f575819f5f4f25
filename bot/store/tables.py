"""The schema. Every change to it needs a migration; a test compares the two."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, MetaData, Table, Text

metadata = MetaData()

# `state` and `controls` are JSON. `head` and `closed` repeat a field of each, for queries.
pulls = Table(
    "pulls",
    metadata,
    Column("repository_id", BigInteger, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("installation", BigInteger, nullable=False),
    Column("head", Text),
    Column("state", Text),
    Column("controls", Text),
    Column("closed", Boolean),
    Column("touched_at", Double, nullable=False),
)

# The review cache. A subject is a pull request, or a local repository.
results = Table(
    "results",
    metadata,
    Column("subject", Text, primary_key=True),
    Column("key", Text, primary_key=True),
    Column("stored_at", Double, nullable=False),
    Column("result", Text, nullable=False),
)

conventions = Table(
    "conventions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("repository_id", BigInteger, nullable=False, index=True),
    Column("installation", BigInteger, nullable=False),
    Column("text", Text, nullable=False),
    Column("author", Text, nullable=False),
    sqlite_autoincrement=True,
)

# The tokens charged to each account, for the daily ceilings.
spend = Table(
    "spend",
    metadata,
    Column("day", Text, primary_key=True),
    Column("account", Text, primary_key=True),
    Column("tokens", BigInteger, nullable=False),
)

# When each installation may next write to GitHub.
write_turns = Table(
    "write_turns",
    metadata,
    Column("installation", BigInteger, primary_key=True, autoincrement=False),
    Column("next_at", Double, nullable=False),
)

# The order in which deliveries were stored.
deliveries = Table(
    "arrivals",
    metadata,
    Column("place", Integer, primary_key=True),  # the sequence number
    Column("delivery", Text, nullable=False, unique=True),
    Column("installation", BigInteger, nullable=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("stored_at", Double, nullable=False),
    sqlite_autoincrement=True,
)

workers = Table(
    "workers",
    metadata,
    Column("id", Text, primary_key=True),
    Column("beats", BigInteger),  # NULL once retired
)

# One row for each model call in flight.
model_slots = Table(
    "model_slots",
    metadata,
    Column("slot", Integer, primary_key=True, autoincrement=False),
    Column("worker", Text, nullable=False),
)

maintenance_tasks = Table(
    "chores",
    metadata,
    Column("name", Text, primary_key=True),
    Column("started_at", Double, nullable=False),
    Column("done_up_to", Double, nullable=False),
)
