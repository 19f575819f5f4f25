"""A pull request's code and rules, fetched and ready for the engine."""

import re
from asyncio import gather, sleep, to_thread
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.github.payloads import Pull
from handlers.pull.job import Job
from handlers.pull.organisation import organisation_rules
from handlers.pull.state import CheckRules, PullState
from handlers.pull.status import Diff
from reviewers.base.config import Config, Depth, Instruction
from reviewers.base.secrets import mask
from reviewers.base.text import shorten
from reviewers.git import mirror
from reviewers.git.compare import list_deltas
from reviewers.git.repository import GitError, Repository
from reviewers.git.resolve import find_merge_base
from reviewers.git.scope import Range
from reviewers.git.snapshot import Snapshot
from reviewers.prepare import PreparedReview, prepare
from reviewers.review.report import Report

_REMOTE_FAULT = re.compile("unable to access|RPC failed|could not read Username|took more than")
_TEMPLATE_HINT = re.compile(r"<!--.*?(-->|\Z)", re.DOTALL)
_DESCRIPTION_CHARACTERS = 1800
_ISSUE_CHARACTERS = 1000


@dataclass(frozen=True)
class BaseBranch:
    """A base branch as it was just fetched. Its methods block on git."""

    repository: Repository
    name: str
    tip: str

    def diff_to(self, head: str) -> Diff:
        return Diff(head, self.name, find_merge_base(self.repository, self.tip, head))

    def blobs(self, paths: Iterable[str]) -> dict[str, str]:
        """The id of each file's content, or an empty string where there is no such file."""
        snapshot = Snapshot(self.repository, self.tip)
        entries = {path: snapshot.entry(path) for path in paths}
        return {path: entry.blob if entry else "" for path, entry in entries.items()}

    def still_has_excused_files(self, state: PullState) -> bool:
        """Whether the files that the report left to the base branch are as they were there."""
        if not state.report or not state.last_review:
            return True
        excused = state.last_review.base_blobs
        return self.blobs(excused) == excused


@dataclass(frozen=True)
class Workspace:
    job: Job
    pull: Pull
    base: BaseBranch
    diff: Diff

    async def is_covered_by(self, state: PullState) -> bool:
        """Whether the state's status speaks for this diff. One with no merge base yet is given this one."""
        if not state.status or state.status.diff.version != self.diff.version:
            return False
        if not state.status.diff.merge_base and await to_thread(self._has_files_of, state.report):
            if state.last_review and state.report:
                state.last_review = replace(state.last_review, diff=self.diff)
            state.status = replace(state.status, diff=self.diff)
        return state.diff == self.diff and await to_thread(self.base.still_has_excused_files, state)

    def _has_files_of(self, report: Report | None) -> bool:
        """Whether a report that was stored without its merge base lists the files of this diff."""
        if not report:
            return True
        if not self.diff.merge_base:
            return False
        deltas = list_deltas(self.base.repository, self.diff.merge_base, self.diff.head)
        return {delta.path for delta in deltas} == {file.path for file in report.files}

    async def prepare(
        self, paths: tuple[str, ...] = (), depth: Depth | None = None, *, with_rules: bool = True
    ) -> PreparedReview:
        """Load the change. Raises `InputError` if it is too large, or the rules that apply are broken."""
        job = self.job
        description, operator, organisation = await gather(
            _describe(job, self.pull),
            _operator_config(job, self.pull),
            organisation_rules(job.services.identity, job.repo) if with_rules else sleep(0, None),
        )
        return await to_thread(
            prepare,
            self.base.repository,
            Range(self.base.tip, self.diff.head, paths),
            operator,
            organisation=organisation,
            with_rules=with_rules,
            depth=depth,
            subject=job.trigger.key,
            description=description,
        )


def check_rules(prepared: PreparedReview) -> CheckRules:
    rules = prepared.effective.rules
    return CheckRules(rules.fail_on, rules.max_comments, prepared.broken_rules)


@asynccontextmanager
async def open_workspace(job: Job, pull: Pull) -> AsyncIterator[Workspace]:
    """Fetch a pull request. It all comes from the base repository: a fork may be renamed or gone."""
    head = {f"refs/linepin/{pull.number}/head": pull.head.sha}
    async with open_base_branch(job, pull.base.ref, pull.number, head) as base:
        yield Workspace(job, pull, base, await to_thread(base.diff_to, pull.head.sha))


@asynccontextmanager
async def open_pull(
    job: Job, pull: Pull, paths: tuple[str, ...] = (), depth: Depth | None = None
) -> AsyncIterator[PreparedReview]:
    """Fetch a pull request, and load its change."""
    async with open_workspace(job, pull) as workspace:
        yield await workspace.prepare(paths, depth)


@asynccontextmanager
async def open_base_branch(
    job: Job, branch: str, number: int, more_refs: Mapping[str, str]
) -> AsyncIterator[BaseBranch]:
    """Fetch a branch into this machine's copy of the repository, under the refs of one pull request."""
    folder = job.services.mirrors / str(job.repo.installation) / f"{job.repo.id}.git"
    ref = f"refs/linepin/{number}/base"
    with await to_thread(mirror.lease, folder):
        try:
            await _fetch(job, folder, {ref: f"refs/heads/{branch}", **more_refs})
            with await to_thread(Repository, folder) as repository:
                tip = await to_thread(repository.run_text, "rev-parse", "--verify", ref)
                yield BaseBranch(repository, branch, tip)
        except GitError as error:
            if await to_thread(mirror.mark_if_corrupt, folder):
                raise GitHubUnavailable("the server's copy of the repository was damaged") from error
            raise


async def _fetch(job: Job, folder: Path, wanted: Mapping[str, str]) -> None:
    with suppress(GitError):
        await to_thread(mirror.fetch, folder, await job.api.remote(), wanted)
        return
    job.api.credentials.expire()  # git does not say plainly when a token was the cause
    try:
        await to_thread(mirror.fetch, folder, await job.api.remote(), wanted)
    except GitError as error:
        if not _REMOTE_FAULT.search(str(error)):
            await to_thread(mirror.mark_if_corrupt, folder)
        raise GitHubUnavailable(str(error)) from error


async def _operator_config(job: Job, pull: Pull) -> Config:
    """The operator's config, with this repository's conventions and MCP tools."""
    services = job.services
    conventions = await services.store.conventions.for_repository(job.repo)
    instructions = tuple(
        Instruction(f"convention {each.number}, from {each.author}", each.text) for each in conventions
    )
    tools = services.mcp_tools(job.repo.full_name)
    if tools and not await job.api.is_writer(pull.author):
        tools = ()  # an outsider's text must not steer calls to the operator's systems
    return replace(services.config, instructions=instructions, mcp_tools=tools)


async def _describe(job: Job, pull: Pull) -> str:
    """The title, the description, and the issue that it closes."""
    body = _TEMPLATE_HINT.sub("", mask(pull.body or "")).strip()
    parts = [mask(pull.title), shorten(body, _DESCRIPTION_CHARACTERS)]
    number = _closed_issue(body, job.repo.full_name)
    if number and job.services.models:
        with suppress(GitHubRefused):
            issue = await job.api.issue(number)
            text = mask(f"It closes this issue: {issue.title}\n{issue.body or ''}")
            parts.append(shorten(text, _ISSUE_CHARACTERS))
    return "\n\n".join(part for part in parts if part)


def _closed_issue(body: str, repository: str) -> int | None:
    """The number in the first "fixes #12", or its like, that names an issue of this repository."""
    name = re.escape(repository)
    keyword = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+"
    reference = rf"(?:(?:{name})?#|https?://[^/\s]+/{name}/issues/)(\d{{1,9}})"
    match = re.search(keyword + reference, body, re.IGNORECASE)
    return int(match[1]) if match else None
