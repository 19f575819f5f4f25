import pytest
from pydantic import SecretStr

from bot.store.database import open_database
from bot.store.store import SqlStore


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request):
    on_server = request.param == "postgresql"
    return SecretStr(request.getfixturevalue("postgres").new_database()) if on_server else None


@pytest.fixture
def store(tmp_path, url):
    store = SqlStore(open_database(tmp_path, url))
    yield store
    store.engine.dispose()
