"""`linepin worker`: one more process to run the jobs in a shared database."""

from argparse import Namespace
from contextlib import AsyncExitStack

from bot.server.worker import Worker, exit_on_signals
from bot.settings.engine import Settings, load_settings
from bot.settings.server import ServerSettings
from reviewers.base.errors import InputError


async def run(arguments: Namespace) -> int:
    exit_on_signals()
    if not load_settings(Settings).database_url:
        raise InputError("a worker needs LINEPIN_DATABASE_URL, the PostgreSQL database of `linepin serve`")
    async with AsyncExitStack() as stack:
        worker = Worker(load_settings(ServerSettings), stack)
        await worker.prepare()
        await worker.run()
