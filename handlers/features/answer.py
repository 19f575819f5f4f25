"""Answering maintainers, in our threads and on the pull request."""

from collections.abc import Sequence

from handlers.features.dismiss import finding_of_thread, set_state
from handlers.posts import markdown
from handlers.pull.job import Job
from handlers.pull.spend import Meter
from handlers.pull.workspace import open_pull
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.answer import THREAD_MESSAGES, answer
from reviewers.base.errors import InputError
from reviewers.findings.finding import Finding
from reviewers.graph.graph import Graph

ANSWERS_A_THREAD, ANSWERS_A_PULL = 3, 20


async def thread_answered(job: Job) -> None:
    finding = await finding_of_thread(job) if job.services.models else None
    if finding and await job.api.is_writer(job.trigger.sender):
        await _answer(job, job.trigger.words, finding)


async def question_asked(job: Job) -> None:
    question = job.trigger.words
    if not question:
        await job.reply("Put the question after the command: `/review ask why is the lock needed?`")
    else:
        await _answer(job, question, await finding_of_thread(job))


async def _answer(job: Job, question: str, finding: Finding | None) -> None:
    trigger, given, models = job.trigger, job.state.answers, Meter(job).models()
    place = str(trigger.thread or "pull")
    if not models:
        return await job.refuse("Questions need a model, and this server has none.")
    if job.reply_key in await job.api.our_comments("reply", inline=trigger.thread is not None):
        return None
    if sum(given.values()) >= ANSWERS_A_PULL or (trigger.thread and given.get(place, 0) >= ANSWERS_A_THREAD):
        return await job.refuse(
            "I have given all the answers that I may here. `/review dismiss` closes a finding."
        )
    thread = await _earlier_messages(job) if trigger.thread else []
    try:
        async with (
            open_pull(job, await job.api.pull()) as prepared,
            job.recorder("a question", trigger.sender) as recorder,
        ):
            context = AgentContext(Graph(prepared.change), prepared.config, models, recorder)
            reply = await answer(context, question, finding, thread)
            recorder.finish("answered")
    except (AgentStopped, InputError) as error:
        return await job.refuse(f"I could not answer: {markdown.inline(str(error))}.")
    given[place] = given.get(place, 0) + 1
    await job.save()
    # What a check proved is not the model's to take back.
    withdrawn = reply.withdraw and finding and finding.from_model and finding.state == "open"
    if finding and withdrawn:
        await set_state(job, finding, "withdrawn")
    if reply.text or withdrawn or trigger.command:
        await job.reply(
            markdown.prose(reply.text) or ("Withdrawn." if withdrawn else "I have nothing to add.")
        )
    return None


async def _earlier_messages(job: Job) -> Sequence[str]:
    """Ours and writers' alone: an answer can close a finding, and call the operator's tools."""
    messages = [
        (comment.user.login, comment.body)
        for comment in await job.api.comments(inline=True)
        if comment.user
        and comment.in_reply_to_id == job.trigger.thread
        and comment.id < (job.trigger.comment or 0)
    ][-THREAD_MESSAGES:]
    heard = {job.trigger.sender, await job.api.identity.login()}
    heard |= {login for login in dict(messages).keys() - heard if await job.api.is_writer(login)}
    return [f"{login}: {body}" for login, body in messages if login in heard]
