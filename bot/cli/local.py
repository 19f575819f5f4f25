"""Reviewing a change in the repository that we were started in."""

import os
import time
from argparse import Namespace
from asyncio import create_task, gather, to_thread, wait
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from bot.cli.arguments import ensure_sound_scope
from bot.cli.progress import live_line, narrating
from bot.settings.engine import Settings, load
from bot.settings.mcp import McpServers
from bot.settings.models import Endpoints
from bot.store.database import open_database
from bot.store.results import SqlReviewCache
from bot.store.runs import SqlRunLog
from reviewers.agent.events import Event, PhaseStarted
from reviewers.base.config import Config, Depth
from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.change.load import NoSuchPath
from reviewers.git.repository import Repository
from reviewers.git.scope import Range, Scope, Staged, WorkingTree
from reviewers.llm.model import Models
from reviewers.pipeline import review
from reviewers.prepare import PreparedReview, prepare
from reviewers.review.recording import Recorder, Run
from reviewers.review.report import Report


@dataclass(frozen=True)
class Reviewed:
    settings: Settings
    prepared: PreparedReview
    models: Models | None
    report: Report
    runs: SqlRunLog


@asynccontextmanager
async def reviewed(arguments: Namespace) -> AsyncIterator[Reviewed]:
    """The repository and the models stay open for what the command does next."""
    settings = load(Settings)
    endpoints = Endpoints(settings.model_specs(arguments.model))
    async with aclosing(endpoints), AsyncExitStack() as stack:
        progress = stack.enter_context(ExitStack())
        say = progress.enter_context(live_line())
        repository = stack.enter_context(Repository(Path.cwd()))
        scope = _scope(arguments, repository.root)
        subject = printable(str(repository.root))
        starting = (
            create_task(to_thread(_prepare, repository, scope, settings.config, arguments.depth, subject)),
            create_task(to_thread(open_database, settings.data_dir)),
        )
        await wait(starting)  # even if one fails: the repository must not close while git writes to it
        (prepared, engine), models = await gather(*starting), endpoints.models
        if prepared.broken_rules:
            raise InputError(prepared.broken_rules)
        servers = await McpServers.configured_in(settings.mcp_file)
        config = replace(prepared.config, mcp_tools=servers.for_repository(str(repository.root)))
        prepared = replace(prepared, config=config)
        runs = SqlRunLog(engine)
        recorder = Recorder(Run(subject, _describe(scope)), runs)
        narrate = narrating(recorder, say)

        def listener(event: Event) -> None:
            narrate(event)
            if event == PhaseStarted("checks"):  # past the gate, so the SDK will be needed
                endpoints.connect_soon()

        cache = SqlReviewCache(engine, subject, time.time() if arguments.full else 0)
        report = await review(
            prepared, models, confirm=arguments.confirm, cache=cache, recorder=recorder, listener=listener
        )
        await endpoints.raise_bad_setting()
        progress.close()
        yield Reviewed(settings, prepared, models, report, runs)


def _prepare(
    repository: Repository, scope: Scope, config: Config, depth: Depth | None, subject: str
) -> PreparedReview:
    try:
        return prepare(repository, scope, config, depth=depth, subject=subject)
    except NoSuchPath as error:
        if os.path.lexists(repository.root / error.pattern):
            raise
        raise InputError(f"{error} (a revision goes after --commit or --base)") from error


def _scope(arguments: Namespace, root: Path) -> Scope:
    ensure_sound_scope(arguments)
    paths = tuple(_from_root(path, root) for path in arguments.paths)
    if arguments.commit is not None:
        return Range(None, arguments.commit, paths)
    if arguments.base is not None:
        return Range(arguments.base, "HEAD" if arguments.head is None else arguments.head, paths)
    return Staged(paths) if arguments.staged else WorkingTree(paths)


def _from_root(typed: str, root: Path) -> str:
    """The last part is not resolved: a link is reviewed as a link."""
    absolute = Path(os.path.abspath(typed))
    path = root if absolute.resolve() == root else absolute.parent.resolve() / absolute.name
    if not path.is_relative_to(root):
        raise InputError(f"{printable(typed)} is outside the repository")
    return path.relative_to(root).as_posix()


def _describe(scope: Scope) -> str:
    if isinstance(scope, Range):
        name = f"{scope.base}...{scope.head}" if scope.base else scope.head
    else:
        name = "staged changes" if isinstance(scope, Staged) else "working tree"
    return " ".join([name, *scope.paths])
