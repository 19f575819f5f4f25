import pytest

from tests.fakes.github import FakeGitHub
from tests.fakes.model import FakeModel
from tests.upgrade.support import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """The folder of what one release stored."""
    return request.param


@pytest.fixture
def github(tmp_path):
    with FakeGitHub(tmp_path / "github") as github:
        yield github


@pytest.fixture
def model():
    with FakeModel() as model:
        yield model
