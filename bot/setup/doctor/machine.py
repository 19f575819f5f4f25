"""What `linepin doctor` checks on this machine: git, the database and the models."""

import asyncio
import re
from collections.abc import AsyncIterator
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from bot.settings.engine import ModelSpecs, Settings
from bot.settings.models import connect_models
from bot.setup.doctor.diagnosis import Diagnosis
from bot.store.database import open_database
from reviewers.base.errors import InputError
from reviewers.git.repository import run_git
from reviewers.llm.model import ModelError, ModelRequest, ModelSpec, Prompt, ToolSpec

_OLDEST_GIT = (2, 31)  # the first to read settings from the environment, which keeps tokens out of arguments
_MODEL_TIMEOUT_SECONDS = 60
_PROBE_TOOL = ToolSpec(
    "answer",
    "Give your answer.",
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
)
_PROBE_REQUEST = ModelRequest(
    "You are being tested for tool calls.",
    [Prompt("Call the tool `answer`, with the text `ready`.")],
    [_PROBE_TOOL],
    input_tokens=100,
    max_output_tokens=2000,  # a reasoning model thinks first
    seconds_left=3,  # cuts retries short, since somebody is waiting
)


async def check_git() -> AsyncIterator[Diagnosis]:
    fix = "Install git {}.{} or later, on the server's PATH.".format(*_OLDEST_GIT)
    try:
        output = await asyncio.to_thread(run_git, Path("/"), "version", environment={})
    except InputError as error:
        yield Diagnosis("FAIL", "git", str(error), fix)
        return
    version = output.decode().strip()
    numbers = tuple(int(number) for number in re.findall(r"\d+", version))
    if numbers < _OLDEST_GIT:
        yield Diagnosis("FAIL", "git", f"{version} is too old", fix)
    else:
        yield Diagnosis("ok", "git", version)


async def check_database(settings: Settings) -> AsyncIterator[Diagnosis]:
    """Open the database, which also brings its schema up to date."""
    try:
        engine = await asyncio.to_thread(open_database, settings.data_dir, settings.database_url)
    except (InputError, DBAPIError) as error:
        if settings.database_url:
            fix = "Start PostgreSQL, or correct LINEPIN_DATABASE_URL."
        else:
            fix = f"Make {settings.data_dir} writable and its linepin.db sound, or set LINEPIN_DATA_DIR."
        cause = error.orig if isinstance(error, DBAPIError) else error
        yield Diagnosis("FAIL", "database", str(cause), fix)
        return
    engine.dispose()
    yield Diagnosis("ok", "database", f"{engine.dialect.name} {engine.url.database}, schema up to date")


async def check_models(settings: Settings) -> AsyncIterator[Diagnosis]:
    """Send one small request to each configured model."""
    fix = "Set LINEPIN_MODEL to provider:name, and LINEPIN_MODEL_KEY; docs/models.md has examples."
    try:
        specs = settings.model_specs()
    except InputError as error:
        yield Diagnosis("FAIL", "model", str(error), fix)
        return
    if settings.checks_only:
        yield Diagnosis("ok", "model", "none, by choice: only model-free checks run")
    elif not specs:
        yield Diagnosis("FAIL", "model", "none is set, so no code passes", f"{fix} Or set it to `none`.")
    for spec in dict.fromkeys(specs or ()):  # one model may serve both tiers
        yield await _probe_model(spec)


async def _probe_model(spec: ModelSpec) -> Diagnosis:
    """Check that the model answers and can call a tool, without which it cannot review."""
    name = spec.full_name
    fix = "Check its name, its key and LINEPIN_MODEL_URL."
    try:
        async with connect_models(ModelSpecs(capable=spec, fast=spec)) as models:
            assert models, "a model spec was given"
            reply = await asyncio.wait_for(models.capable.reply(_PROBE_REQUEST), _MODEL_TIMEOUT_SECONDS)
    except InputError as error:
        return Diagnosis("FAIL", "model", str(error), "docs/models.md says what each provider needs.")
    except ModelError as error:
        return Diagnosis("FAIL", "model", f"{name}: {error}", fix)
    except TimeoutError:
        return Diagnosis("FAIL", "model", f"{name} gave no answer in {_MODEL_TIMEOUT_SECONDS} s", fix)
    if not any(call.name == _PROBE_TOOL.name for call in reply.calls):
        fix = "Choose a model that calls tools, or switch tool calls on in its server."
        return Diagnosis("FAIL", "model", f"{name} answered without calling the tool", fix)
    return Diagnosis("ok", "model", f"{name} called a tool")
