"""`linepin review --pr`: a pull request, with a plain token."""

import posixpath
import re
import sys
import time
import uuid
from argparse import Namespace
from collections.abc import Awaitable
from dataclasses import replace

from bot.cli.arguments import validate_scope
from bot.cli.conclusion import conclude
from bot.cli.exit_codes import INCOMPLETE
from bot.cli.progress import progress_line, progress_listener
from bot.cli.token_services import TokenRun, TokenSettings, token_run
from bot.settings.engine import load_settings
from handlers.action import review_now
from handlers.events.commands import Command
from handlers.events.triggers import Trigger
from handlers.github.client import GitHubUnavailable
from handlers.github.hosts import Hosts
from handlers.github.payloads import Pull
from handlers.pull.job import Job
from handlers.pull.workspace import open_pull
from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.findings.finding import FailOn
from reviewers.pipeline import review
from reviewers.review.report import Report

_PULL_URL = re.compile(
    r"(?P<host>(?:https?://)?[^/]+)/(?P<repo>[\w-]+/(?!\.+/)[\w.-]+)/pull/(?P<number>\d{1,9})(?:[/?#].*)?",
    re.ASCII,
)


async def run(arguments: Namespace) -> int:
    return await despite_outage(_run(arguments))


async def despite_outage(work: Awaitable[int]) -> int:
    try:
        return await work
    except GitHubUnavailable as outage:
        print(f"linepin: {outage}", file=sys.stderr)
        return INCOMPLETE


def mention_missing_check(run: TokenRun) -> None:
    if "checks" in run.github.lacks:
        print(
            "linepin: no check run was made. A personal token cannot create one, "
            "and GITHUB_TOKEN needs `checks: write`.",
            file=sys.stderr,
        )


async def _run(arguments: Namespace) -> int:
    settings = load_settings(TokenSettings)
    full_name, number = _located(arguments.pr, settings.github_url)
    command = _command(arguments)
    async with token_run(settings, arguments.model) as run:
        trigger = Trigger(
            id=uuid.uuid4().hex,
            received_at=time.time(),
            kind="command",
            repo=await run.github.repository(full_name),
            number=number,
            sender=await run.github.login(),
            command=command,
        )
        job = Job(run.services, trigger)
        pull = await job.api.pull()
        if not arguments.post:
            return conclude(arguments, *await _reviewed(job, pull, command, arguments))
        await _ensure_postable(job, pull, command)
        state = await review_now(run.services, trigger, arguments.confirm)
    mention_missing_check(run)
    if state.halt or not state.report:
        print(f"linepin: {printable(state.halt.title) if state.halt else 'Not reviewed'}", file=sys.stderr)
        return INCOMPLETE
    if state.warning:
        raise InputError(state.warning.title)
    return conclude(arguments, state.report, state.fail_on)


def _located(url: str, github: str) -> tuple[str, int]:
    """An address that was pasted from somewhere must not choose where the token goes."""
    try:
        match = _PULL_URL.fullmatch(url.strip().strip("<>"))
        host = match and Hosts.at(match["host"]).web
    except ValueError:
        match = None
    if not match:
        raise InputError(f"--pr takes an address like {github}/OWNER/NAME/pull/7")
    if host != github:
        raise InputError(
            f"that pull request is on {host}, and the token is sent only to {github}. "
            f"If it is meant for the former, set LINEPIN_GITHUB_URL={host}"
        )
    return match["repo"], int(match["number"])


def _command(arguments: Namespace) -> Command:
    validate_scope(arguments)
    options = tuple(filter(None, [arguments.depth, arguments.full and "full"]))
    paths = tuple(posixpath.normpath(path).lstrip("/") or "." for path in arguments.paths)
    return Command(verb="review", options=options, paths=paths)


async def _reviewed(job: Job, pull: Pull, command: Command, arguments: Namespace) -> tuple[Report, FailOn]:
    services, token = job.services, arguments.confirm
    with progress_line() as say:
        async with open_pull(job, pull, command.paths, arguments.depth) as prepared:
            if prepared.broken_rules:
                raise InputError(prepared.broken_rules)
            cache = services.store.review_cache(prepared.change.subject, time.time() if arguments.full else 0)
            scope = " ".join([f"#{pull.number} at {pull.head.sha[:10]}, not posted", *command.paths])
            log = job.recorder(scope, job.trigger.sender)
            # It knows no history, so it must not speak for the pull request.
            log.run = replace(log.run, pull=None)
            report = await review(
                prepared,
                services.models,
                confirm=token,
                cache=cache,
                recorder=log,
                listener=progress_listener(log, say),
            )
    return report, prepared.effective.rules.fail_on


async def _ensure_postable(job: Job, pull: Pull, command: Command) -> None:
    """The handlers would answer a slip at the keyboard in public, or not at all."""
    if pull.state != "open":
        raise InputError("the pull request is closed: without --post it can still be reviewed")
    if command.paths:
        async with open_pull(job, pull, command.paths):
            pass
