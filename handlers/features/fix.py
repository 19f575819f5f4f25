"""`/review fix`: one commit on the head that it was made for, or else a patch."""

import re
from asyncio import to_thread
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from handlers.features.dismiss import finding_of_thread
from handlers.github.client import GitHubRefused
from handlers.github.commits import create_commit, fast_forward, is_in_history
from handlers.github.payloads import Pull
from handlers.posts import markdown
from handlers.pull.job import Job
from handlers.pull.spend import Meter
from handlers.pull.state import Fix
from handlers.pull.workspace import open_pull
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.base.errors import InputError
from reviewers.base.text import count, priced
from reviewers.fix.lead import blocked_note, clear_to_push, propose_fix, rebuild, release
from reviewers.fix.overlay import Overlay
from reviewers.git.write import mode_of, tree_of
from reviewers.graph.graph import Graph
from reviewers.guard.guard import admit

_PATCH_BYTES = 55_000
# In a commit message these would close issues, mention people, link out or skip CI.
_LIVE = re.compile(r"[#@\[\]]|://|\bGH-|skip-checks", re.IGNORECASE)


async def fix_asked(job: Job) -> None:
    state, pull = job.state, await job.api.pull()
    if state.fix and state.fix.job == job.trigger.id:  # the model was paid before a crash
        return await _deliver(job, state.fix)
    finding = await finding_of_thread(job)
    wanted = [finding] if finding else [] if job.trigger.thread else state.history.findings
    defects = [f for f in wanted if f.is_defect and f.state == "open"]
    if not job.services.models:
        return await job.reply("Nothing was fixed: that needs a model, and this server has none.")
    if pull.state != "open" or state.version != pull.version or state.halt or not defects:
        return await job.reply(
            "Nothing was fixed: there is no open defect here from a review of the present commit."
        )
    try:
        await _ensure_still_wanted(job, pull)
        async with _workshop(job, pull, "a fix") as context:
            proposal = await propose_fix(context, defects, job.trigger.words)
    except (AgentStopped, InputError) as error:
        return await job.reply(f"Nothing was changed: {markdown.inline(str(error))}")
    state.fix = Fix(job.trigger.id, proposal, len(defects), context.usage)
    await job.save()
    return await _deliver(job, state.fix)


async def fix_confirmed(job: Job) -> None:
    fix, pull = job.state.fix, await job.api.pull()
    valid = fix and fix.proposal.held and not fix.confirmed_by and fix.proposal.head == pull.head.sha
    if fix and (
        fix.job == job.trigger.id or (valid and job.trigger.words == fix.proposal.token(job.trigger.key))
    ):
        job.state.fix = replace(fix, job=job.trigger.id, confirmed_by=job.trigger.sender)
        await job.save()
        await _deliver(job, job.state.fix)
    else:
        token = markdown.code(job.trigger.words)
        await job.refuse(
            f"Nothing was changed: the token {token} is out of date or unknown. `/review fix` starts afresh."
        )


@asynccontextmanager
async def _workshop(
    job: Job, pull: Pull, what: str, confirmed_by: str | None = None
) -> AsyncIterator[AgentContext]:
    models = Meter(job).models()
    if not models:
        raise InputError("this server has no model")
    async with (
        open_pull(job, pull) as prepared,
        job.recorder(what, job.trigger.sender, confirmed_by) as recorder,
    ):
        yield AgentContext(Graph(prepared.change), prepared.config, models, recorder)
        recorder.finish("done")


async def _ensure_still_wanted(job: Job, pull: Pull) -> None:
    """Only a current instruction authorises a push."""
    if pull.state != "open":
        raise AgentStopped("the pull request is closed.")
    if job.trigger.received_at < (await job.controls()).stopped_at:
        raise AgentStopped("the fix was cancelled.")


async def _deliver(job: Job, fix: Fix) -> None:
    proposal = fix.proposal
    try:
        outcome = await _outcome(job, await job.api.pull(), fix)
    except (AgentStopped, InputError) as error:
        return await job.reply(f"Nothing was changed: {markdown.inline(str(error))}")
    addressed = f"It addresses {len(proposal.fixed)} of {count(fix.defects, 'defect')}, and no test was run."
    cost = f"Cost: {priced(fix.usage.tokens, fix.usage.cost)}."
    notes = (addressed, markdown.inline(blocked_note(proposal.blocked)), cost)
    return await job.reply(f"{outcome}\n\n{' '.join(filter(None, notes))}")


async def _outcome(job: Job, pull: Pull, fix: Fix) -> str:
    if fix.commit and await is_in_history(job.api, fix.commit, pull.head.sha):  # pushed before a crash
        return _pushed(fix.commit, fix)
    await _ensure_still_wanted(job, pull)
    as_made = pull.model_copy(update={"head": pull.head.model_copy(update={"sha": fix.proposal.head})})
    async with _workshop(job, as_made, "a fix's release", fix.confirmed_by) as context:
        overlay = await to_thread(rebuild, context, fix.proposal)
        if fix.proposal.held and not fix.confirmed_by:
            return await _held(job, fix, overlay)
        await release(context, fix.proposal, confirmed=bool(fix.confirmed_by))
        try:
            return _pushed(await _push(job, pull, fix, context, overlay), fix)
        except (AgentStopped, GitHubRefused) as obstacle:
            admit()
            return f"Nothing was pushed: {markdown.inline(str(obstacle))}. {await _offer(overlay)}"


async def _held(job: Job, fix: Fix, overlay: Overlay) -> str:
    actions = ", ".join(dict.fromkeys(markdown.code(str(action)) for action in fix.proposal.held))
    return (
        f"Nothing was changed yet: this fix needs a maintainer's word for {actions}. "
        f"{await _offer(overlay)}\n\n"
        f"To go ahead:\n\n```\n/review confirm {fix.proposal.token(job.trigger.key)}\n```"
    )


async def _push(job: Job, pull: Pull, fix: Fix, context: AgentContext, overlay: Overlay) -> str:
    if not pull.head.repo or pull.head.repo.id != job.repo.id:
        raise AgentStopped("the branch is in a fork")
    if not await job.api.may_write_contents():
        raise AgentStopped("the App has no permission to write contents")
    protected = [pull.base.ref, pull.head.repo.default_branch or ""]
    await clear_to_push(context, pull.head.ref, _message(fix), protected)
    parent, commit = fix.proposal.head, fix.commit
    if not commit:
        files = {path: (mode_of(overlay.head, path), content) for path, content in overlay.changed.items()}
        text = f"{_message(fix)}\n\nAsked for by {job.trigger.sender} through Linepin."
        commit = await create_commit(job.api, parent, await to_thread(tree_of, overlay.head), files, text)
        job.state.fix = replace(fix, commit=commit)
        await job.save()
    # A fast-forward alone would bring back commits that a force-push had just dropped.
    if (await job.api.pull()).head.sha not in (parent, commit):
        raise AgentStopped("the branch has moved since")
    admit()
    await fast_forward(job.api, pull.head.ref, commit)
    return commit


def _message(fix: Fix) -> str:
    message = fix.proposal.message
    while _LIVE.search(message):  # taking one out may join the halves of another
        message = _LIVE.sub("", message)
    return message[:100].strip() or "Fix review findings"


def _pushed(commit: str, fix: Fix) -> str:
    return f"Pushed {commit}: {markdown.inline(_message(fix))}"


async def _offer(overlay: Overlay) -> str:
    text, applies = await to_thread(overlay.publishable_patch)
    if len(text.encode()) > _PATCH_BYTES:
        return "The patch is too long to show; `linepin fix` makes one locally."
    how = "for `git apply`" if applies else "to apply by hand (a comment cannot carry its exact bytes)"
    patch = markdown.fenced(text.removesuffix("\n"), "diff")
    return f"Here is the fix for {overlay.head.revision[:7]}, {how}:\n\n{patch}"
