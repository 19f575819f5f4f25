"""A worker's tools. Every write passes its scope, then the guard."""

import posixpath
from asyncio import to_thread

from pydantic import Field

from reviewers.agent import brief
from reviewers.agent.state import AgentState
from reviewers.agent.tools import files as file_tools
from reviewers.agent.tools.graph import GRAPH_TOOLS
from reviewers.agent.tools.tool import Tool, ToolForbidden
from reviewers.base.text import numbered, printable
from reviewers.guard.situation import Action

_GIVEN_CHARACTERS = 16_000


class ReadFile(file_tools.ReadFile):
    """Read lines of any file, with the edits so far."""

    def run(self, state: AgentState) -> str:
        path = state.locate(self.path)
        if not state.overlay or path not in state.overlay.files:
            return super().run(state)
        return self._asked_for(state.overlay.lines(path)) or "There are no such lines."


class EditFile(Tool):
    """Replace the one occurrence of `old` with `new`."""

    reports = True

    path: str
    old: str = Field(min_length=1)
    new: str

    async def serve(self, state: AgentState) -> str:
        return await _act(state, Action("write", state.locate(self.path), self.new, self.old))


class CreateFile(Tool):
    """Create a file."""

    reports = True

    path: str
    content: str

    async def serve(self, state: AgentState) -> str:
        return await _act(state, Action("write", posixpath.normpath(self.path), self.content))


class DeleteFile(Tool):
    """Delete a file."""

    reports = True

    path: str

    async def serve(self, state: AgentState) -> str:
        return await _act(state, Action("delete", state.locate(self.path)))


async def _act(state: AgentState, action: Action) -> str:
    overlay, scope = state.overlay, state.write_scope
    assert overlay and scope and state.guard, "only workers have these tools"
    if not scope.permits(action.target):
        raise ToolForbidden(f"Not done: you may write only in {', '.join(scope.globs)}.")
    judged = await to_thread(overlay.in_whole_lines, action)
    verdict = await state.guard.judge(judged, state.budget)
    if verdict.outcome not in ("allowed", "held"):
        overlay.blocked.append(f"{verdict.action} ({verdict.reason.removesuffix('.')})")
        raise ToolForbidden(f"Not done, and not to be tried another way: {verdict.reason}.")
    await to_thread(overlay.apply, action)
    state.accepted += 1
    if verdict.outcome == "held":
        overlay.held.append(judged)
        return "Staged. A maintainer must confirm it before it takes effect."
    return "Done."


def files_in_scope(state: AgentState, task: str) -> str:
    """A worker's scope, and those of its files that the task names and that fit, to save a round."""
    scope, overlay = state.write_scope, state.overlay
    if not scope or not overlay:
        return ""
    texts, left = [], _GIVEN_CHARACTERS
    for path in (p for p in state.change.head.paths if p in scope.globs or (p in task and scope.covers(p))):
        if len(text := f"### {printable(path)}\n{numbered(overlay.lines(path), 1)}") <= left:
            texts.append(text)
            left -= len(text)
    return brief.join(brief.section("files", *texts), brief.section("write_scope", *scope.globs))


WORKER_TOOLS: tuple[type[Tool], ...] = (
    ReadFile,
    file_tools.ListDirectory,
    file_tools.Search,
    *GRAPH_TOOLS,
    EditFile,
    CreateFile,
    DeleteFile,
)
