"""A lead's one way to get help. The limits on its cost are here, not only in the prompt."""

import asyncio
import tomllib
from itertools import combinations
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from reviewers.agent import brief
from reviewers.agent.context import AgentContext
from reviewers.agent.events import UnitStarted
from reviewers.agent.loop import AgentStopped
from reviewers.agent.roles import READ_TOOLS, Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool, Tool, ToolError
from reviewers.base.text import shorten
from reviewers.fix.overlay import MAX_DIFF_CHARACTERS, WriteScope
from reviewers.fix.tools import WORKER_TOOLS, files_in_scope
from reviewers.guard.situation import SourcedText
from reviewers.llm.model import Model
from reviewers.review.tools import Line, Prose
from reviewers.subagents.run import run_agent

_TASKS_AT_ONCE, _TASKS_A_LEAD = 4, 8
_LEAST_TOKENS = 10_000
_SPECIALISTS: dict[str, dict[str, str]] = tomllib.loads(
    Path(__file__).with_name("specialists.toml").read_text()
)


class Report(FinalTool):
    """Hand your result to the lead."""

    text: Prose


EXPLORER = Role("explorer", (*READ_TOOLS, Report))
WORKER = Role("worker", (*WORKER_TOOLS, Report))


class Task(BaseModel):
    description: Line
    prompt: Prose
    subagent_type: Literal["explore", "worker"]
    difficulty: Literal["simple", "hard"]
    model: str | None = None
    role: str | None = Field(
        None,
        description="; ".join(
            f"{kind}: {', '.join(name for name, role in _SPECIALISTS.items() if role['type'] == kind)}"
            for kind in ("explore", "worker")
        ),
    )
    write_scope: list[str] | None = Field(None, description="a worker's files, as globs from the root")


class Dispatch(Tool):
    """Run subagents side by side. Not for what one of your own tool calls would answer."""

    read_whole = True  # a lead answers for all of its workers' diff

    tasks: list[Task] = Field(min_length=1, max_length=_TASKS_AT_ONCE)

    async def serve(self, state: AgentState) -> str:
        assert state.guard and state.budget, "`run_agent` gives every state these"
        if state.conclusion:  # or edits could follow the diff that was accepted
            raise ToolError("You have concluded already.")
        context, budget = state.guard.context, state.budget
        if len(self.tasks) > context.config.limits.subagents:
            raise ToolError(f"At most {context.config.limits.subagents} may run at once.")
        models = [_model_for(task, context) for task in self.tasks]
        scopes = await asyncio.to_thread(self._vetted_scopes, state)
        share = budget.tokens_left // 2 // len(self.tasks)  # the lead keeps half, to read what comes back
        if share < _LEAST_TOKENS or state.dispatched + len(self.tasks) > _TASKS_A_LEAD:
            raise ToolError("The budget has no room for these tasks. Do the rest yourself, or conclude.")
        numbers = range(state.dispatched + 1, state.dispatched + 1 + len(self.tasks))
        state.dispatched += len(self.tasks)
        reports = await asyncio.gather(
            *(_run(state, share, *each) for each in zip(numbers, self.tasks, models, scopes, strict=True))
        )
        if state.overlay and any(scopes):
            state.diff_shown_in_round = budget.rounds_used
            diff = shorten(await asyncio.to_thread(state.overlay.shown), MAX_DIFF_CHARACTERS)
            reports.append(brief.section("diff_so_far", diff or "No file changed."))
        return "\n\n".join(reports)

    def _vetted_scopes(self, state: AgentState) -> list[WriteScope | None]:
        for task in self.tasks:
            _vet(task, may_write=state.overlay is not None)
        if [(task.subagent_type, task.difficulty) for task in self.tasks] == [("explore", "simple")]:
            raise ToolError("One simple lookup is cheaper with your own tools.")
        scopes = [WriteScope(task.write_scope) if task.write_scope else None for task in self.tasks]
        for first, second in combinations(filter(None, scopes), 2):
            if first.overlaps(second, state.change.head.paths):
                raise ToolError("Two workers' write scopes overlap. Give shared files to one worker.")
            first.rivals.append(second)
            second.rivals.append(first)
        return scopes


def _vet(task: Task, *, may_write: bool) -> None:
    is_worker = task.subagent_type == "worker"
    if is_worker and not may_write:
        raise ToolError("Only explorers can be dispatched here.")
    if is_worker != bool(task.write_scope):
        raise ToolError("A worker needs a write_scope, and an explorer cannot have one.")
    fitting = [name for name, role in _SPECIALISTS.items() if role["type"] == task.subagent_type]
    if task.role and task.role not in fitting:
        raise ToolError(f"The roles for {task.subagent_type} are {', '.join(fitting)}.")


def _model_for(task: Task, context: AgentContext) -> Model:
    capable, fast = context.models.capable, context.models.fast
    if not task.model:
        return fast if task.difficulty == "simple" else capable
    for model in (capable, fast):
        if task.model in (model.name, model.name.partition(":")[2]):
            return model
    raise ToolError(f"The configured models are {' and '.join(dict.fromkeys([capable.name, fast.name]))}.")


async def _run(
    lead: AgentState, share: int, number: int, task: Task, model: Model, scope: WriteScope | None
) -> str:
    """Its tools do not include `dispatch`, so nothing nests."""
    assert lead.guard and lead.budget
    context, name = lead.guard.context, f"{task.subagent_type} {number}: {task.description}"
    state = AgentState(
        lead.change,
        lead.graph,
        named=set(lead.named),
        guard=lead.guard.told(SourcedText("parent", task.prompt)),
    )
    state.overlay, state.write_scope = (lead.overlay, scope) if scope else (None, None)
    paths = [*scope.globs, *filter(scope.covers, lead.change.head.paths)] if scope else lead.change.by_path
    rules = context.config.instructions_for(*paths)
    text = brief.join(
        brief.rules(context.config, rules),
        await asyncio.to_thread(files_in_scope, state, task.prompt),
        brief.section("task", _SPECIALISTS[task.role]["focus"] if task.role else "", task.prompt),
    )
    sources = tuple(rule.source for rule in rules)
    context.emit(
        UnitStarted(name, tuple(task.write_scope or ()), task.difficulty, task.role or "dispatched", sources)
    )
    try:
        with lead.budget.lending(share, context.config.limits.rounds) as budget:
            report = await run_agent(context, name, WORKER if scope else EXPLORER, model, state, budget, text)
    except AgentStopped as stop:
        return brief.section("report", f"{task.description}: not finished: {stop}")
    assert isinstance(report, Report)
    return brief.section("report", f"{task.description}: {report.text}")
