import asyncio
import secrets
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.config import Config
from alembic.migration import MigrationContext
from pydantic import SecretStr

from bot.store.database import REVISION, open_database
from bot.store.run_tables import metadata
from handlers.github.payloads import Repo
from handlers.pull.state import Controls, PullState, ReviewRequest
from reviewers.base.errors import InputError
from reviewers.findings.finding import Finding
from reviewers.review.cache import ChunkResult


def test_the_migrations_build_exactly_the_declared_tables(store):
    with store.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, metadata) == []
        assert context.get_current_revision() == REVISION


def test_a_database_of_the_first_version_is_upgraded_with_its_rows(store, tmp_path, url):
    with store.engine.begin() as connection:
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        settings = Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "bot.store:migrations")
        command.upgrade(settings, "0001")
        connection.exec_driver_sql("INSERT INTO spend VALUES ('monday', 'server', 7)")

    with ThreadPoolExecutor() as machines:  # which start together
        folders = [tmp_path / name for name in "abc"] if url else [tmp_path] * 3
        for engine in machines.map(lambda folder: open_database(folder, url), folders):
            engine.dispose()

    with store.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
        assert connection.exec_driver_sql("SELECT tokens FROM spend").all() == [(7,)]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ("mysql://me:{}@127.0.0.1/db", "expected postgresql://"),
        ("postgresql://me:a@{}@127.0.0.1/db", "expected postgresql://"),
        ("{}", "expected postgresql://"),
        ("postgres://me:{}@127.0.0.1:{}/db", "refused"),
    ],
)
def test_a_bad_database_url_is_named_without_its_password(tmp_path, form, cause):
    password = secrets.token_hex(8)
    with (
        socket.socket() as deaf,
        pytest.raises(InputError, match=f"LINEPIN_DATABASE_URL: .*{cause}") as raised,
    ):
        deaf.bind(("127.0.0.1", 0))
        open_database(tmp_path, SecretStr(form.format(password, deaf.getsockname()[1])))
    assert password not in str(raised.value)


def test_a_database_from_a_newer_version_is_refused(store, tmp_path, url):
    with store.engine.begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer Linepin"):
        open_database(tmp_path, url)


async def test_concurrent_reservations_never_pass_a_ceiling(store):
    ceilings = {"server": 2000, "repository:1": 1000}

    refusals = await asyncio.gather(*(store.ledger.reserve("monday", ceilings, 100) for _ in range(40)))

    assert (refusals.count(None), refusals.count("repository:1")) == (10, 30)
    assert await store.ledger.reserve("monday", {"server": 2000}, 1000) is None, "refusals cost nothing"
    assert await store.ledger.reserve("monday", ceilings, 1) == "server"
    assert await store.ledger.reserve("tuesday", ceilings, 1000) is None


async def test_state_and_controls_do_not_overwrite_each_other(store):
    repo = Repo(id=2**40, full_name="a/b", installation=2**40)
    state = PullState(version=("abc", "main"), request=ReviewRequest("ann", ("caf\udce9.py",)))

    await store.pulls.save_state(repo, 1, state)
    await store.pulls.save_controls(repo, 1, Controls(paused=True))

    assert await store.pulls.state(repo, 1) == state
    assert (await store.pulls.controls(repo, 1)).paused
    assert await store.pulls.state(repo, 2) == PullState()


def test_results_belong_to_their_pull_request(store):
    result = ChunkResult(findings=(Finding("a.py", "RIGHT", 1, 1, "high", "Title", "Body", "model"),))

    store.review_cache("one").keep({"key": result})

    assert store.review_cache("one").recall(["key", "absent"]) == {"key": result}
    assert store.review_cache("two").recall(["key"]) == {}
