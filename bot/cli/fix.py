"""`linepin fix`: review, then fix the defects. Standard output is only the patch."""

import sys
from argparse import Namespace
from pathlib import Path

from bot.cli import INCOMPLETE
from bot.cli.local import Reviewed, reviewed
from bot.cli.review import NEEDS_CONFIRMATION
from bot.store.serialization import decode, encode
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.base.digest import digest
from reviewers.base.errors import InputError
from reviewers.base.text import count, priced, printable
from reviewers.fix.lead import TOKEN_PREFIX, Proposal, blocked_note, propose_fix, rebuild, release
from reviewers.fix.overlay import Overlay
from reviewers.git.repository import GitError
from reviewers.git.write import apply_to_working_tree
from reviewers.graph.graph import Graph
from reviewers.review.recording import Recorder, Run


async def run(arguments: Namespace) -> int:
    async with reviewed(arguments) as local:
        report, change = local.report, local.prepared.change
        if not local.models:
            raise InputError("fixing needs a model: set LINEPIN_MODEL")
        if report.status == "needs_confirmation":
            _say(
                f"The change is large: {', '.join(report.quote.exceeded)}. Add --confirm {report.quote.token}"
            )
            return NEEDS_CONFIRMATION
        if unread := report.files_that_are("not_reviewed"):
            _say(f"{count(len(unread), 'file')} could not be reviewed: {unread[0].reason}")
        async with Recorder(Run(change.subject, "a fix"), local.runs) as recorder:
            try:
                status = await _fix(
                    local,
                    AgentContext(Graph(change), local.prepared.config, local.models, recorder),
                    arguments,
                )
            except AgentStopped as stop:
                _say(f"Nothing was changed: {stop}")
                return INCOMPLETE
            recorder.finish("done")
    return status or (INCOMPLETE if unread else 0)


async def _fix(local: Reviewed, context: AgentContext, arguments: Namespace) -> int:
    subject, defects = context.change.subject, [f for f in local.report.findings if f.is_defect]
    waiting = local.settings.data_dir.expanduser() / f"held-fix-{digest(subject)}.json"
    confirmed = (arguments.confirm or "").startswith(TOKEN_PREFIX)
    if confirmed:
        proposal = _confirmed(waiting, context, arguments.confirm)
    elif defects:
        proposal = await propose_fix(context, defects, arguments.instruction)
        spent = priced(context.usage.tokens, context.usage.cost)
        _say(f"{proposal.message} ({len(proposal.fixed)} of {count(len(defects), 'defect')}; {spent})")
        if proposal.blocked:
            _say(blocked_note(proposal.blocked))
    else:
        _say("There is no defect to fix.")
        return 0
    overlay = rebuild(context, proposal)
    if proposal.held and not confirmed:
        waiting.write_text(encode(proposal))
        _say(*overlay.shown().split("\n"))
        actions = ", ".join(map(str, proposal.held))
        _say(f"This needs your word for: {actions}. Add --confirm {proposal.token(subject)}")
        return NEEDS_CONFIRMATION
    await release(context, proposal, confirmed=confirmed)
    if arguments.apply:
        return _apply(overlay)
    sys.stdout.buffer.write(overlay.patch())
    return 0


def _apply(overlay: Overlay) -> int:
    try:
        apply_to_working_tree(overlay.head, overlay.patch())
    except GitError as error:  # the fix was paid for, so it is not thrown away
        _say(*str(error).split("\n"), "Nothing was changed: the working tree differs. Here is the patch.")
        sys.stdout.buffer.write(overlay.patch())
        return INCOMPLETE
    _say(f"Changed {', '.join(overlay.changed)}. No test was run.")
    return 0


def _confirmed(waiting: Path, context: AgentContext, token: str) -> Proposal:
    if waiting.exists():
        proposal, change = decode(Proposal, waiting.read_text()), context.change
        if proposal.token(change.subject) == token and proposal.head == change.head.revision:
            return proposal
    raise InputError("that token is out of date or unknown; run `linepin fix` without it")


def _say(*lines: str) -> None:
    print("\n".join(printable(line.expandtabs(4)) for line in lines), file=sys.stderr)
