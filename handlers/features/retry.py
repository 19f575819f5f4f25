"""Failed jobs, and the timers by which a blocked pull request is tried again."""

from contextlib import suppress
from dataclasses import replace

from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.posts.check import Check
from handlers.posts.publish import publish_failure
from handlers.pull.job import Job
from handlers.pull.state import ReviewRequest
from handlers.pull.status import Blocked, Diff, Skipped, Unreviewed
from reviewers.base.digest import digest

MAX_RETRIES = 30  # about a day
_LONGEST_WAIT_SECONDS = 3600


async def schedule_retry(job: Job, max_retries: int = MAX_RETRIES) -> None:
    """Set a timer with a wait that doubles each time, unless the retries are used up."""
    state = job.state
    if state.retries < max_retries:
        seconds = min(job.services.retry_seconds * 2**state.retries, _LONGEST_WAIT_SECONDS)
        state.retries += 1
        await schedule_timer(job, seconds)


async def schedule_timer(job: Job, seconds: float) -> None:
    """Set a timer for the present status, where there is a server to keep one."""
    state = job.state
    if not job.services.schedule or state.job != job.trigger.id:
        return
    # It keeps the trigger's time, so that a later cancel or pause stops it too.
    timer = job.trigger.model_copy(update={"id": _timer_id(state.job), "kind": "retry", "command": None})
    await job.services.schedule(timer, seconds)
    if isinstance(state.status, Blocked):
        state.status = replace(state.status, will_retry=True)


def is_current_timer(job: Job) -> bool:
    """Whether this is the present status's timer, or another attempt at the job that it started."""
    return job.trigger.id in (_timer_id(job.state.job), job.state.job)


def _timer_id(job_id: str) -> str:
    return f"after-{digest(job_id)}"


async def mark_changed(job: Job, diff: Diff) -> None:
    """Record that a job which reviews nothing has met a new diff, in case no delivery tells of it."""
    job.set_status(Blocked(diff, "changed"))
    job.state.request = ReviewRequest()
    await schedule_retry(job)
    await job.save()


async def record_failure(job: Job, request: ReviewRequest, check: Check | None, error: Exception) -> None:
    """After an error that ends a review job's attempt, leave no verdict standing that may be stale."""
    is_githubs = isinstance(error, GitHubUnavailable | GitHubRefused)
    cause = str(error) if is_githubs else "an internal error; see the server's log"
    if diff := _diff_in_doubt(job, has_read_pull=check is not None):
        job.set_status(Blocked(diff, "error", cause))
        job.state.request = request
    if check:
        await check.flush()
    with suppress(GitHubUnavailable, GitHubRefused):
        await _show_failure(job, cause)


def _diff_in_doubt(job: Job, *, has_read_pull: bool) -> Diff | None:
    """The diff that the failed job should have given a status, unless the stored one still holds."""
    trigger = job.trigger
    status = job.state.status
    if not has_read_pull and trigger.version and (not status or status.diff.version != trigger.version):
        return Diff(*trigger.version)  # the delivery is all that we have
    if not status:
        return None
    if isinstance(status, Unreviewed):
        return status.diff
    if job.state.job == trigger.id:  # only the posting failed
        return None
    if trigger.kind == "base_moved":
        return Diff(*status.diff.version)
    return status.diff if isinstance(status, Skipped) else None  # its rule may have stopped applying


async def job_abandoned(job: Job) -> None:
    """Clear up after a job that failed for good, and try again later if it left the check unfinished."""
    state = job.state
    status = state.status
    is_quiet_draft = isinstance(status, Blocked) and status.cause == "draft" and not state.posted.head
    if not status or is_quiet_draft or not (_is_unpublished(job) or state.posted.shows_failure):
        return
    if (await job.controls()).closed and not state.posted.open_check:
        return

    cause = "the review kept failing; see the server's log"
    if isinstance(status, Unreviewed):  # its process died every time
        job.set_status(Blocked(status.diff, "error", cause))
    state.job = job.trigger.id
    await schedule_retry(job)
    await _show_failure(job, cause)


def _is_unpublished(job: Job) -> bool:
    return bool(job.state.posted.open_check) or not job.state.posted.check_digest


async def _show_failure(job: Job, cause: str) -> None:
    await job.save()  # if GitHub fails again, a later job must know of the comment and the check
    if job.state.status and _is_unpublished(job):
        await publish_failure(job, cause)
