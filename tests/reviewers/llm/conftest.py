import pytest

from reviewers.llm import endpoint
from tests.fakes.provider import WIRES, FakeProvider


@pytest.fixture(params=WIRES)
def server(request):
    """Each wire format in turn, unless the test is marked with `on`."""
    with FakeProvider(request.param) as provider:
        yield provider


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(endpoint, "_backoff", lambda _: 0.01)
