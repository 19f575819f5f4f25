"""A merge queue's commit gets the worst verdict of the pull requests in it. Nothing is reviewed again."""

from asyncio import to_thread

from handlers.events.triggers import QUEUE_BRANCH
from handlers.github.client import GitHubUnavailable
from handlers.github.pull_api import PullApi
from handlers.posts.check import Check
from handlers.pull.decide import verdict_of
from handlers.pull.job import Job
from handlers.pull.state import Verdict
from reviewers.git.mirror import list_branches
from reviewers.git.repository import GitError

_WORST_FIRST = ("failure", "action_required", "neutral", "success", "skipped")


async def group_formed(job: Job) -> None:
    verdicts = {number: await _verdict(job, number) for number in await _pulls_in_group(job)}
    worst = min(verdicts.values(), key=lambda verdict: _WORST_FIRST.index(verdict.conclusion))
    rows = "\n".join(f"- #{number}: `{verdict.conclusion}`" for number, verdict in verdicts.items())
    await Check(job, job.trigger.sha or "").conclude(Verdict(worst.conclusion, worst.title, rows))


async def _pulls_in_group(job: Job) -> list[int]:
    """Each queue branch is named for its pull request and its parent, which may be another one."""
    match, numbers, folder = QUEUE_BRANCH.fullmatch(job.trigger.text), [], job.services.mirrors
    assert match, "the trigger was made from this pattern"
    try:
        branches = await to_thread(list_branches, folder, await job.api.remote(), match[1])
    except GitError as error:
        raise GitHubUnavailable(str(error)) from error
    while match:
        numbers.append(int(match[2]))
        match = QUEUE_BRANCH.fullmatch(branches.pop(match[3], ""))
    return numbers


async def _verdict(job: Job, number: int) -> Verdict:
    api = PullApi(job.services.identity, job.repo, number)
    pull = await api.pull()
    state = await job.services.states.load(api)
    if state.version != pull.version:
        return Verdict("action_required", "A pull request in this group was not reviewed")
    return verdict_of(state, checks_only=job.services.checks_only)
