"""What `linepin doctor` checks on this machine: git, the database and the models."""

import re
from asyncio import to_thread, wait_for
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlalchemy.exc import DBAPIError

from bot.settings.engine import Settings
from bot.settings.models import bound_models
from bot.store.database import open_database
from reviewers.base.errors import InputError
from reviewers.git.repository import run_git
from reviewers.llm.endpoint import ModelSpec
from reviewers.llm.model import ModelError, ModelRequest, Prompt, ToolSpec

_OLDEST_GIT = (2, 31)  # for settings in the environment, which keep tokens out of arguments
_MODEL_SECONDS = 60
_PROBE = ModelRequest(
    "You are being tested for tool calls.",
    [Prompt("Call the tool `answer`, with the text `ready`.")],
    [
        ToolSpec(
            "answer",
            "Give your answer.",
            {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
        )
    ],
    input_tokens=100,
    max_output_tokens=2000,  # a reasoning model thinks first
    seconds_left=3,  # for retries: somebody is waiting
)


@dataclass(frozen=True)
class Diagnosis:
    level: Literal["ok", "warn", "FAIL"]
    subject: str
    finding: str
    mend: str = ""


async def check_git() -> AsyncIterator[Diagnosis]:
    mend = "Install git {}.{} or later, on the server's PATH.".format(*_OLDEST_GIT)
    try:
        version = (await to_thread(run_git, Path("/"), "version", environment={})).decode().strip()
    except InputError as error:
        yield Diagnosis("FAIL", "git", str(error), mend)
        return
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        yield Diagnosis("FAIL", "git", f"{version} is too old", mend)
    else:
        yield Diagnosis("ok", "git", version)


async def check_database(settings: Settings) -> AsyncIterator[Diagnosis]:
    try:
        engine = await to_thread(open_database, settings.data_dir, settings.database_url)
    except (InputError, DBAPIError) as error:
        mend = (
            "Start PostgreSQL, or correct LINEPIN_DATABASE_URL."
            if settings.database_url
            else f"Make {settings.data_dir} writable and its linepin.db sound, or set LINEPIN_DATA_DIR."
        )
        yield Diagnosis("FAIL", "database", str(getattr(error, "orig", error)), mend)
        return
    engine.dispose()
    yield Diagnosis("ok", "database", f"{engine.dialect.name} {engine.url.database}, schema up to date")


async def check_models(settings: Settings) -> AsyncIterator[Diagnosis]:
    mend = "Set LINEPIN_MODEL to provider:name, and LINEPIN_MODEL_KEY; docs/models.md has examples."
    try:
        addresses = settings.model_specs()
    except InputError as error:
        yield Diagnosis("FAIL", "model", str(error), mend)
        return
    if settings.checks_only:
        yield Diagnosis("ok", "model", "none, by choice: only model-free checks run")
    elif not addresses:
        yield Diagnosis("FAIL", "model", "none is set, so no code passes", f"{mend} Or set it to `none`.")
    for address in dict.fromkeys(addresses or ()):
        yield await _try_model(address)


async def _try_model(address: ModelSpec) -> Diagnosis:
    name, mend = f"{address.provider}:{address.name}", "Check its name, its key and LINEPIN_MODEL_URL."
    try:
        async with bound_models((address, address)) as models:
            assert models, "an address was given"
            reply = await wait_for(models.capable.reply(_PROBE), _MODEL_SECONDS)
    except InputError as error:
        return Diagnosis("FAIL", "model", str(error), "docs/models.md says what each provider needs.")
    except ModelError as error:
        return Diagnosis("FAIL", "model", f"{name}: {error}", mend)
    except TimeoutError:
        return Diagnosis("FAIL", "model", f"{name} gave no answer in {_MODEL_SECONDS} s", mend)
    if not any(call.name == "answer" for call in reply.calls):
        mend = "Choose a model that calls tools, or switch tool calls on in its server."
        return Diagnosis("FAIL", "model", f"{name} answered without calling the tool", mend)
    return Diagnosis("ok", "model", f"{name} called a tool")
