"""What one subagent may see, and what it has produced so far."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from reviewers.agent.tools.tool import Tool, ToolError
from reviewers.base.text import printable
from reviewers.change.change import Change
from reviewers.findings.finding import Finding
from reviewers.git.diff import FileDiff
from reviewers.graph.graph import Graph

if TYPE_CHECKING:
    from reviewers.agent.budget import Budget
    from reviewers.base.config import Skill
    from reviewers.fix.overlay import Overlay, WriteScope
    from reviewers.guard.guard import Guard


@dataclass
class AgentState:
    change: Change
    graph: Graph
    pieces: tuple[FileDiff, ...] = ()  # the part of the diff that this subagent answers for
    named: set[str] = field(default_factory=set)  # files that the plan, evidence or its searches named
    rules: frozenset[str] = frozenset()  # the instruction files that a finding may cite
    findings: list[Finding] = field(default_factory=list)
    conclusion: Tool | None = None  # the call that ended its work
    accepted: int = 0  # findings and edits that went through
    # Only `team.equip.work` and `team.dispatch` set the rest.
    skills: "Sequence[Skill]" = ()
    missed_skills: frozenset[str] = frozenset()
    budget: "Budget | None" = None
    guard: "Guard | None" = None
    dispatched: int = 0
    overlay: "Overlay | None" = None
    write_scope: "WriteScope | None" = None
    diff_shown_in_round: int = 0

    def allow(self, paths: Iterable[str]) -> None:
        self.named.update(paths)

    def record(self, finding: Finding) -> bool:
        """False if it is here already."""
        if any(finding.overlaps(other) and finding.title == other.title for other in self.findings):
            return False
        self.findings.append(finding)
        self.accepted += not finding.is_remark  # a remark repairs no rejected finding
        return True

    def locate(self, given: str) -> str:
        """The snapshot's name for a path that a model typed."""
        created = self.overlay.files if self.overlay else ()
        if given in self.change.head or given in self.change.by_path or given in created:
            return given
        path = posixpath.normpath(given)
        if path.startswith(("/", "../")) or path == "..":
            raise ToolError("Paths are relative to the repository's root and stay inside it.")
        spelled_out = {printable(name): name for name in self.change.by_path}
        if path in self.change.head or path in spelled_out or path == ".":
            return "" if path == "." else spelled_out.get(path, path)
        # A changed file may go by the end of its path, where that leaves no doubt.
        for names in ({piece.path for piece in self.pieces}, self.change.by_path):
            if matches := [name for name in names if name.endswith(f"/{path}")]:
                if len(matches) > 1:
                    raise ToolError(
                        f"More than one changed file is called {printable(path)}: give the whole path."
                    )
                return matches[0]
        return path

    def confine(self, path: str, *, folder: bool = False) -> None:
        if self.write_scope:  # a worker's reads span the snapshot
            return
        known = {*self.change.by_path, *self.named} if folder else self.change.by_path
        if path in self.named or (path if folder else posixpath.dirname(path)) in map(
            posixpath.dirname, known
        ):
            return
        raise ToolError(
            "Allowed: the changed files, their directories, and files that the plan, the evidence or "
            "your own search results named. Search for what you need first."
        )
