"""Scenarios read as what people do and what they then see, through real HTTP, git and SQLite."""

import itertools
from contextlib import ExitStack

import pytest

from tests.scenarios.support import running_world


@pytest.fixture(scope="session")
def shared_world(tmp_path_factory):
    with running_world(tmp_path_factory.mktemp("world")) as world:
        yield world


@pytest.fixture
def world(shared_world):
    """Starting a server takes seconds, so tests with default settings share one."""
    permissions = dict(shared_world.github.permissions)
    shared_world.model.reset()
    yield shared_world
    shared_world.model.released.set()
    shared_world.settle()
    shared_world.github.permissions = permissions


@pytest.fixture
def world_with(tmp_path):
    """`world_with(LINEPIN_X="y")` is a world of the test's own."""
    numbers = itertools.count()
    with ExitStack() as stack:
        yield lambda **env: stack.enter_context(running_world(tmp_path / f"world{next(numbers)}", **env))


@pytest.fixture
def repo(world):
    return world.github.create_repo({"README.md": "# Example\n"})
