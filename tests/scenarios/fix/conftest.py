import pytest

from tests.reviewers.team_scripts import cast


@pytest.fixture
def world(world):
    """The operator has opted into pushing."""
    world.github.permissions["contents"] = "write"
    world.model.script = cast()
    return world
