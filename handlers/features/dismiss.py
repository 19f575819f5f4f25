"""A maintainer's word that a finding is not wanted."""

from dataclasses import replace

from handlers.github.client import GitHubRefused
from handlers.posts.check import Check
from handlers.posts.publish import publish
from handlers.posts.threads import sync_threads
from handlers.pull.job import Job
from reviewers.findings.finding import Finding, FindingState


async def dismissal_asked(job: Job) -> None:
    if finding := await finding_of_thread(job):
        await set_state(job, finding, "dismissed")
    else:
        await job.reply("Nothing was dismissed: reply with `/review dismiss` in the finding's own thread.")


async def thread_toggled(job: Job) -> None:
    finding = await finding_of_thread(job)
    if (
        not finding
        or finding.state not in ("open", "dismissed")
        or not await job.api.is_writer(job.trigger.sender)
    ):
        return
    # Deliveries come late and out of order, so the thread's present state decides.
    thread = (await job.api.thread_nodes()).get(job.trigger.thread or 0)
    if thread and thread.resolved == (job.trigger.kind == "resolved"):
        await set_state(job, finding, "dismissed" if thread.resolved else "open")


async def finding_of_thread(job: Job) -> Finding | None:
    if not job.trigger.thread or not job.state.threads:
        return None
    try:
        first = await job.api.inline_comment(job.trigger.thread)
    except GitHubRefused:
        return None
    marker = await job.api.marker_of(first)
    return next((f for f in job.state.history.findings if marker and marker[:2] == ("finding", f.id)), None)


async def set_state(job: Job, finding: Finding, new_state: FindingState) -> None:
    state = job.state
    if state.threads.get(finding.id) != new_state or finding.state != new_state or state.open_check:
        state.restate({finding.id: new_state})
        await job.save()
        await job.services.store.runs.update_finding_state(
            job.repo.id, job.number, replace(finding, state=new_state)
        )
        if (await job.api.pull()).version == state.version:
            await publish(job, Check(job, state.head), settles=state.settled)
        else:  # the report is of other code, so it must not speak in the check
            await sync_threads(job)
