import pytest
from pydantic import SecretStr
from sqlalchemy import select

from bot.store.database import open_database
from bot.store.store import SqlStore


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    if request.param == "sqlite":
        return None
    postgres = request.getfixturevalue("postgres")
    return SecretStr(postgres.new_database())


@pytest.fixture
def store(tmp_path, url):
    store = SqlStore(open_database(tmp_path, url))
    yield store
    store.engine.dispose()


@pytest.fixture
def rows(store):
    """Reads some columns of a table, or all of it, in sorted order."""

    def read(*columns):
        with store.engine.connect() as connection:
            return sorted(connection.execute(select(*columns)))

    return read
