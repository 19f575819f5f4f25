"""Calling a fake provider as an agent does."""

from contextlib import asynccontextmanager

import pytest

from bot.settings.engine import ModelSpecs
from bot.settings.models import connect_models
from reviewers.llm.model import ModelError, ModelRequest, Prompt, ToolSpec
from tests.fakes.model import call

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}
TOOLS = [ToolSpec("read_file", "Read a file.", SCHEMA), ToolSpec("finish", "Conclude.", SCHEMA)]
READ = [call("read_file", path="a.py"), call("read_file", path="b.py")]
BRIEF = Prompt("Review this.")


def on(*wires):
    """Run a test on these wire formats only."""
    return pytest.mark.parametrize("server", wires, indirect=True)


def request(*turns, cap=20_000, **more):
    return ModelRequest("You review code.", turns or (BRIEF,), TOOLS, 100, cap, **more)


def results(reply, note=""):
    return Prompt(note, tuple((call, f"text {number}") for number, call in enumerate(reply.calls)))


def in_turn(*answers):
    """A script that gives each answer once, and then repeats the last."""
    left = list(answers)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


@asynccontextmanager
async def connected(spec, fallback=None):
    async with connect_models(ModelSpecs(spec, spec, fallback)) as models:
        yield models.capable


async def ask(spec, question=None):
    async with connected(spec) as model:
        return await model.reply(question or request())


async def failure(spec, question=None):
    with pytest.raises(ModelError) as raised:
        await ask(spec, question)
    return raised.value
