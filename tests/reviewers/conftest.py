"""The engine in this process, over real git and the loopback model."""

from dataclasses import dataclass, field

import pytest

from bot.settings.engine import ModelSpecs
from bot.settings.models import connect_models
from reviewers.base.config import Config, Limits
from reviewers.git.repository import Repository
from reviewers.git.scope import WorkingTree
from reviewers.llm.model import ModelSpec
from reviewers.pipeline import review
from reviewers.prepare import prepare
from tests.fakes.model import FakeModel
from tests.repos import Checkout
from tests.reviewers.team import team  # noqa: F401 (a fixture)


@dataclass
class Engine:
    """Reviews the checkout with the fake model, and keeps the events."""

    checkout: Checkout
    model: FakeModel
    events: list = field(default_factory=list)

    def edit(self, before, after):
        """Commit the files in `before`, and leave those in `after` uncommitted."""
        self.checkout.commit(before)
        self.checkout.write(after)

    def model_spec(self, name="capable", **more):
        return ModelSpec("compatible", name, self.model.url, **more)

    async def review(self, scope=None, capable=None, fast=None, confirm=None, depth=None, **limits):
        capable = capable or self.model_spec()
        with Repository(self.checkout.path) as repository:
            prepared = prepare(
                repository, scope or WorkingTree(), Config(limits=Limits(**limits)), depth=depth
            )
            async with connect_models(ModelSpecs(capable, fast or capable)) as models:
                return await review(prepared, models, confirm=confirm, listener=self.events.append)

    @property
    def sent(self):
        """The text of every request to the model."""
        return "\n".join(request.text for request in self.model.requests)


@pytest.fixture
def engine(checkout):
    with FakeModel() as model:
        yield Engine(checkout, model)


@pytest.fixture
def small(engine):
    """An engine before a two-line change."""
    engine.edit({"a.py": "def half(n):\n    return n / 2\n"}, {"a.py": "def half(n):\n    return n / 0\n"})
    return engine
