"""The state that every agent has. A role that needs more subclasses it, next to its tools."""

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from pydantic import BaseModel

from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.change.change import Change
from reviewers.graph.graph import Graph


@dataclass
class AgentState:
    """What one agent may spend and read, and how far it has got. Its tools read and update this."""

    context: AgentContext
    budget: Budget
    # Files outside the change that it may read: those that its brief or its own lookups have named.
    allowed_files: set[str] = field(default_factory=set)
    accepted: int = field(default=0, init=False)  # how many findings, withdrawals and edits went through
    # Its last reply delivered work that holds, but that further replies could make better.
    could_improve: bool = field(default=False, init=False)
    conclusion: BaseModel | None = field(default=None, init=False)  # its call of a final tool

    @property
    def change(self) -> Change:
        return self.context.change

    @property
    def graph(self) -> Graph:
        return self.context.graph

    @property
    def own_paths(self) -> Collection[str]:
        """The changed files that this agent is responsible for, if any."""
        return ()

    def has_file(self, path: str) -> bool:
        return path in self.change.head or path in self.change.by_path

    def allow(self, paths: Iterable[str]) -> None:
        self.allowed_files.update(paths)

    def may_read(self, path: str) -> bool:
        """Whether the file has been allowed, or shares a folder with a changed file."""
        return path in self.allowed_files or _holds_any(posixpath.dirname(path), self.change.by_path)

    def may_list(self, folder: str) -> bool:
        """Whether the folder holds a changed or an allowed file."""
        return folder in self.allowed_files or _holds_any(folder, [*self.change.by_path, *self.allowed_files])

    def after_round(self, agent: str) -> None:
        """A hook for subclasses, which the loop calls once it has recorded a round."""


def _holds_any(folder: str, paths: Iterable[str]) -> bool:
    return any(posixpath.dirname(path) == folder for path in paths)
