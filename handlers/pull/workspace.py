"""A pull request's code and rules, ready for the engine."""

import re
from asyncio import gather, to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.github.payloads import Pull
from handlers.pull.job import Job
from handlers.pull.organisation import organisation_rules
from reviewers.base.config import Config, Depth, Instruction
from reviewers.base.secrets import mask
from reviewers.base.text import shorten
from reviewers.git import mirror
from reviewers.git.repository import GitError, Repository
from reviewers.git.scope import Range
from reviewers.prepare import PreparedReview, prepare

_REMOTE_FAULT = re.compile("unable to access|RPC failed|could not read Username|took more than")


@asynccontextmanager
async def open_pull(
    job: Job, pull: Pull, paths: tuple[str, ...] = (), depth: Depth | None = None
) -> AsyncIterator[PreparedReview]:
    folder = job.services.mirrors / str(job.repo.installation) / f"{job.repo.id}.git"
    with await to_thread(mirror.lease, folder):
        try:
            _, organisation, description, operator = await gather(
                _fetch(job, pull, folder),
                organisation_rules(job.services.identity, job.repo),
                _describe(job, pull),
                _operator_config(job, pull),
            )
            with await to_thread(Repository, folder) as repository:
                scope = Range(_ref(pull, "base"), pull.head.sha, paths)
                yield await to_thread(
                    prepare,
                    repository,
                    scope,
                    operator,
                    organisation=organisation,
                    depth=depth,
                    subject=job.trigger.key,
                    description=description,
                )
        except GitError as error:
            if await to_thread(mirror.mark_if_corrupt, folder):
                raise GitHubUnavailable("the server's copy of the repository was damaged") from error
            raise


def _ref(pull: Pull, side: str) -> str:
    return f"refs/linepin/{pull.number}/{side}"


async def _fetch(job: Job, pull: Pull, folder: Path) -> None:
    """Everything comes from the base repository, by commit id: a fork may be renamed or gone."""
    wanted = {_ref(pull, "base"): f"refs/heads/{pull.base.ref}", _ref(pull, "head"): pull.head.sha}
    with suppress(GitError):
        return await to_thread(mirror.fetch, folder, await job.api.remote(), wanted)
    job.api.credentials.expire()  # git does not say plainly when a token was the cause
    try:
        await to_thread(mirror.fetch, folder, await job.api.remote(), wanted)
    except GitError as error:
        if not _REMOTE_FAULT.search(str(error)):
            await to_thread(mirror.mark_if_corrupt, folder)
        raise GitHubUnavailable(str(error)) from error


async def _operator_config(job: Job, pull: Pull) -> Config:
    services = job.services
    conventions = await services.store.conventions.for_repository(job.repo)
    taught = tuple(Instruction(f"convention {c.number}, from {c.author}", c.text) for c in conventions)
    tools = services.mcp_tools(job.repo.full_name)
    # An outsider's text must not steer calls to the operator's systems.
    tools = tools if tools and await job.api.is_writer(pull.author) else ()
    return replace(services.config, instructions=taught, mcp_tools=tools)


async def _describe(job: Job, pull: Pull) -> str:
    body = re.sub(r"<!--.*?(-->|\Z)", "", mask(pull.body or ""), flags=re.DOTALL).strip()  # template hints
    parts = [mask(pull.title), shorten(body, 1800)]
    name = re.escape(job.repo.full_name)
    closes = rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:(?:{name})?#|https?://[^/\s]+/{name}/issues/)(\d{{1,9}})"
    if job.services.models and (match := re.search(closes, body, re.IGNORECASE)):
        with suppress(GitHubRefused):
            issue = await job.api.issue(int(match[1]))
            parts.append(shorten(mask(f"It closes this issue: {issue.title}\n{issue.body or ''}"), 1000))
    return "\n\n".join(filter(None, parts))
