"""A process that runs jobs: all of `linepin worker`, and most of `linepin serve`."""

import asyncio
import fcntl
import logging
import os
import signal
from collections.abc import Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from bot.server import jobs, maintenance, tuning
from bot.server.heartbeat import Heartbeat
from bot.server.limited_models import Limited
from bot.server.logs import log_as_json
from bot.server.web import listen, monitoring_app, serve_on
from bot.settings.engine import load
from bot.settings.mcp import McpServers
from bot.settings.models import bound_models
from bot.settings.operations import OperationSettings
from bot.settings.server import ServerSettings
from bot.store.database import open_database
from bot.store.slots import ModelSlots
from bot.store.store import SqlStore
from bot.store.workers import Workers
from handlers.github.app import App
from handlers.github.client import Connection
from handlers.github.hosts import Hosts
from handlers.pull.services import Services
from handlers.pull.spend import wrap_each
from reviewers.base.errors import InputError
from reviewers.base.secrets import scanner

log = logging.getLogger(__name__)
_TIDY_SECONDS = 60
_LONGEST_PAUSE_SECONDS = 120  # a job that must wait longer for GitHub makes room for another


def exit_on_signals() -> None:
    """For the time before `Node.run`, when there is nothing to drain."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(0))


class Worker:
    services: Services

    def __init__(self, settings: ServerSettings, stack: AsyncExitStack) -> None:
        """Whatever can refuse to start comes before any job is taken."""
        self._settings, self._stack = settings, stack
        self._operation = operation = load(OperationSettings)
        tuning.before_threads()
        log_as_json(operation.log_level)
        port = operation.metrics_port
        self._monitor = stack.enter_context(listen(operation.metrics_host, port)) if port else None
        self.engine = open_database(settings.data_dir, settings.database_url)
        self._folder = settings.data_dir.expanduser().resolve()
        if not settings.database_url:
            _claim(self._folder, stack)
        self._workers = Workers(self.engine)
        self._heartbeat = Heartbeat(self._workers, operation.takeover_secs)
        self._slots = ModelSlots(self.engine, self._heartbeat.id, operation.max_model_calls)
        self._terminated = asyncio.Event()

    async def prepare(self) -> None:
        settings, store = self._settings, SqlStore(self.engine)
        models, _ = await asyncio.gather(
            self._stack.enter_async_context(bound_models(settings.model_specs())), asyncio.to_thread(scanner)
        )
        connection = Connection(Hosts.at(settings.github_url), _LONGEST_PAUSE_SECONDS)
        self._stack.push_async_callback(connection.close)
        mirrors = self._folder / "git"
        mirrors.mkdir(exist_ok=True, mode=0o700)

        async def pace(installation: int) -> None:
            await store.pacing.await_turn(installation, interval=settings.write_interval_secs)
            await self._heartbeat.confirm()

        self.services = Services(
            app=App(connection, settings.app_id, settings.pem, pace),
            store=store,
            config=settings.config,
            models=wrap_each(models, partial(Limited, slots=self._slots)),
            checks_only=settings.checks_only,
            ceilings=settings.ceilings,
            mirrors=mirrors,
            push_settle_seconds=settings.push_settle_secs,
            mcp_tools=(await McpServers.configured_in(settings.mcp_file)).for_repository,
            panel_url=settings.panel_url,
            schedule=jobs.schedule,
        )

    def obstacle(self) -> str | None:
        """Why this process is not ready, if it is not."""
        if self._terminated.is_set():
            return "shutting down"
        return None if self._heartbeat.is_fresh else "the database is not answering"

    async def run(self, *servers: Coroutine[Any, Any, None]) -> NoReturn:
        """Work until a signal. SIGTERM drains; Ctrl-C, or a second SIGTERM, leaves at once."""
        heartbeat, loop = self._heartbeat, asyncio.get_running_loop()
        await self._workers.join(heartbeat.id, alone=not self._settings.database_url)
        loop.add_signal_handler(signal.SIGINT, heartbeat.leave, 0)
        loop.add_signal_handler(signal.SIGTERM, self._terminate)
        tasks: list[asyncio.Task[None]] = [asyncio.create_task(heartbeat.keep_beating())]
        await jobs.start(
            self.engine, self.services, heartbeat.id, self._settings.max_reviews, self._operation.job_attempts
        )
        tuning.after_start_up()
        await heartbeat.confirm()
        tasks += map(asyncio.create_task, [*servers, *self._background(), self._drain_when_terminated()])
        log.info("worker %s is ready", heartbeat.id)
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        if error := done.pop().exception():
            log.error("exiting", exc_info=error)
        heartbeat.leave(1 if error else 0)

    def _background(self) -> Sequence[Coroutine[Any, Any, None]]:
        operation, engine, mirrors = self._operation, self.engine, self.services.mirrors
        every, beat = maintenance.every, self._heartbeat.interval
        work: list[Coroutine[Any, Any, None]] = [
            every(beat, partial(self._heartbeat.take_over, jobs.recover)),
            every(operation.takeover_secs, self._slots.sweep),
            every(_TIDY_SECONDS, tuning.return_free_memory),
            every(maintenance.HOUR_SECONDS, partial(maintenance.expire, engine, operation.retention_days)),
            every(
                _TIDY_SECONDS, partial(maintenance.tidy_git_cache, engine, mirrors, operation.git_cache_bytes)
            ),
        ]
        if interval := operation.catch_up_secs:
            work.append(every(interval, maintenance.CatchUp(engine, self.services.app.client, interval)))
        if self._monitor:
            work.append(serve_on(self._monitor, monitoring_app(self.obstacle, jobs.count_waiting)))
        return work

    def _terminate(self) -> None:
        if self._terminated.is_set():
            self._heartbeat.leave(0)
        self._terminated.set()

    async def _drain_when_terminated(self) -> None:
        await self._terminated.wait()
        log.info("draining for at most %g s", self._operation.drain_secs)
        with suppress(TimeoutError):
            await asyncio.wait_for(jobs.drain(), self._operation.drain_secs)


def _claim(folder: Path, stack: AsyncExitStack) -> None:
    """On SQLite, a process that starts takes over every job at once. So it must be the only one."""
    try:
        fcntl.flock(stack.enter_context((folder / "serve.lock").open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(f"LINEPIN_DATA_DIR: another `linepin serve` is using {folder}") from error
