from handlers.posts.check import Check
from handlers.posts.status import show_status, status_text
from handlers.posts.threads import sync_threads
from handlers.pull.decide import verdict_of
from handlers.pull.job import Job


async def publish(job: Job, check: Check, *, settles: bool = True) -> None:
    """Make GitHub show the stored state. Safe to repeat, and it never calls a model."""
    state = job.state
    await sync_threads(job)
    verdict = verdict_of(state, checks_only=job.services.checks_only)
    text = status_text(state, verdict)
    # A pull request that the rules exclude is not worth a comment.
    if verdict.conclusion != "skipped" or state.status_comment:
        await show_status(job, text)
    await check.conclude(verdict, text + job.services.states.check_footer(job.api, state))
    state.settled = settles
    await job.save()
