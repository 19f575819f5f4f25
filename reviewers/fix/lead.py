"""Proposing a fix, and releasing it once the guard has nothing left to hold."""

import re
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass, replace

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import READ_TOOLS, Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool, ToolError
from reviewers.base.digest import digest
from reviewers.checks.run import run_checks
from reviewers.findings.excerpts import cited_code
from reviewers.findings.finding import Finding
from reviewers.fix.overlay import MAX_DIFF_CHARACTERS, Overlay
from reviewers.graph.graph import Graph
from reviewers.guard.guard import Guard, admit
from reviewers.guard.situation import Action, SourcedText
from reviewers.review.tools import Line
from reviewers.subagents.dispatch import Dispatch
from reviewers.subagents.run import guard_for, run_agent

FIX_TOKENS = 400_000
MAX_DEFECTS = 20
_BLOCKED_NAMED = 10
TOKEN_PREFIX = "fix-"
_REQUEST = "Fix the listed defects."
_QUOTED = re.compile(r"^ *>.*", re.MULTILINE)


@dataclass(frozen=True)
class Proposal:
    """Stored while it waits, so it holds edits and never whole files, which may hold secrets."""

    head: str
    message: str
    fixed: tuple[str, ...]
    actions: tuple[Action, ...]
    held: tuple[Action, ...]
    blocked: tuple[str, ...] = ()

    def token(self, subject: str) -> str:
        name = digest(subject, self.head, [action.key for action in self.actions])
        return TOKEN_PREFIX + name[:12]


class Submit(FinalTool):
    """Accept the diff that you have read."""

    message: Line
    fixed: list[str]

    async def serve(self, state: AgentState) -> str:
        overlay = state.overlay
        assert overlay and state.budget
        if not overlay.changed:
            raise ToolError("No file has changed. Dispatch a worker, or give up.")
        if state.diff_shown_in_round == state.budget.rounds_used:
            raise ToolError("Read the workers' diff first, then submit.")
        if len(await to_thread(overlay.shown)) > MAX_DIFF_CHARACTERS:
            raise ToolError("The diff is too long for you to have read it whole. Give up.")
        checked = await run_checks(Graph(await to_thread(overlay.as_change)))
        problems = [f"{brief.place(f)} {f.title}: {f.body}" for f in checked.findings if f.is_defect]
        if problems := [*problems, *(f"{path}: {why}" for path, why in checked.failures.items())]:
            raise ToolError("The result fails the checks:\n" + "\n".join(problems[:10]))
        return await super().serve(state)


class GiveUp(FinalTool):
    """Change nothing, and tell the maintainer why."""

    reason: Line


FIXER = Role("fixer", (*READ_TOOLS, Dispatch, Submit, GiveUp))


async def propose_fix(context: AgentContext, defects: Sequence[Finding], instruction: str) -> Proposal:
    """`instruction` is a writer's own words. Raises `AgentStopped`, with the reason, if there is no fix."""
    change, config = context.change, context.config
    defects = sorted(defects, key=lambda finding: finding.rank)[:MAX_DEFECTS]
    rows = [f"[{f.id}] {brief.place(f)} {f.title}: {f.body}" for f in defects]
    # What a writer quotes is somebody else's words, and authorises nothing.
    request = f"{_REQUEST} {_QUOTED.sub('', instruction)}".strip()
    guard = guard_for(
        context, *(SourcedText("checkpoint", row) for row in rows), SourcedText("human", request)
    )
    overlay = Overlay(change.head)
    state = AgentState(
        change, context.graph, named={finding.path for finding in defects}, guard=guard, overlay=overlay
    )
    text = brief.join(
        brief.description(change),
        brief.rules(config, config.instructions_for(*state.named)),
        brief.section("code", *await to_thread(lambda: list(cited_code(change, defects)))),
        brief.section("defects", *rows),
        brief.section("quoted", *_QUOTED.findall(instruction)),
        brief.section("question", request),
    )
    # The lead waits for its workers, so it gets their time as well as its own.
    budget = Budget(
        min(FIX_TOKENS, config.limits.review_tokens), config.limits.rounds, 3 * config.limits.seconds
    )
    conclusion = await run_agent(context, "lead", FIXER, context.models.capable, state, budget, text)
    blocked = tuple(dict.fromkeys(overlay.blocked))[:_BLOCKED_NAMED]
    if isinstance(conclusion, GiveUp):
        raise AgentStopped(f"{conclusion.reason} {blocked_note(blocked)}".strip())
    assert isinstance(conclusion, Submit)
    fixed = tuple(finding.id for finding in defects if finding.id in conclusion.fixed)
    return Proposal(
        change.head.revision, conclusion.message, fixed, tuple(overlay.actions), tuple(overlay.held), blocked
    )


def blocked_note(blocked: Sequence[str]) -> str:
    return f"The guard blocked: {'; '.join(blocked)}." if blocked else ""


def rebuild(context: AgentContext, proposal: Proposal) -> Overlay:
    overlay = Overlay(context.change.head)
    for action in proposal.actions:
        overlay.apply(action)
    return overlay


async def release(context: AgentContext, proposal: Proposal, *, confirmed: bool) -> None:
    """The last gate before the fix leaves memory. Raises `AgentStopped`."""
    words = f"Confirmed: {', '.join(map(str, proposal.held))}" if confirmed else _REQUEST
    keys = frozenset(action.key for action in proposal.held if confirmed)
    guard = guard_for(context, SourcedText("human", words))
    for action in proposal.held:
        await _require(replace(guard, environment=replace(guard.environment, confirmed=keys)), action)
    admit()


async def clear_to_push(context: AgentContext, branch: str, message: str, protected: Sequence[str]) -> None:
    """For the branch that a writer asked to have fixed. Raises `AgentStopped`."""
    guard = guard_for(context, SourcedText("human", _REQUEST))
    environment = replace(guard.environment, commit_asked_for=branch, protected_branches=frozenset(protected))
    await _require(replace(guard, environment=environment), Action("commit", branch, message))


async def _require(guard: Guard, action: Action) -> None:
    verdict = await guard.judge(action)
    if verdict.outcome != "allowed":
        raise AgentStopped(f"the guard blocked `{verdict.action}`: {verdict.reason}")
