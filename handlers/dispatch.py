"""Which feature a trigger belongs to."""

from collections.abc import Awaitable, Callable

from handlers.events.triggers import Trigger
from handlers.features import answer, conventions, dismiss, fix, merge_queue, review, show_config
from handlers.pull.job import Job
from handlers.pull.services import Services
from reviewers.fix.lead import TOKEN_PREFIX


async def _confirmed(job: Job) -> None:
    is_for_fix = job.trigger.words.startswith(TOKEN_PREFIX)
    await (fix.fix_confirmed if is_for_fix else review.review_confirmed)(job)


_HANDLERS: dict[str, Callable[[Job], Awaitable[None]]] = {
    "opened": review.pull_changed,
    "pushed": review.pull_changed,
    "labeled": review.pull_changed,
    "new_day": review.day_changed,
    "abandoned": review.job_abandoned,
    "review": review.review_asked,
    "resume": review.review_asked,
    "confirm": _confirmed,
    "reply": answer.thread_answered,
    "ask": answer.question_asked,
    "dismiss": dismiss.dismissal_asked,
    "resolved": dismiss.thread_toggled,
    "unresolved": dismiss.thread_toggled,
    "fix": fix.fix_asked,
    "remember": conventions.remember,
    "forget": conventions.forget,
    "config": show_config.config_asked,
    "queued": merge_queue.group_formed,
}


async def handle(services: Services, trigger: Trigger) -> None:
    """The caller runs one at a time for each pull request, and again if GitHub was `Unavailable`."""
    job = Job(services, trigger)
    await job.load()
    await _HANDLERS[trigger.command.verb if trigger.command else trigger.kind](job)
