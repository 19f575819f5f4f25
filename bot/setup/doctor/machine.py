"""What `linepin doctor` checks on this machine: git and the database."""

import asyncio
import re
from collections.abc import AsyncIterator
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from bot.settings.engine import Settings
from bot.setup.doctor.diagnosis import Diagnosis
from bot.store.database import open_database
from reviewers.base.errors import InputError
from reviewers.git.repository import run_git

_OLDEST_GIT = (2, 31)  # the first to read settings from the environment, which keeps tokens out of arguments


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
