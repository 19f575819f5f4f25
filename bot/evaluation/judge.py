"""Asking a model which findings raise the same problem as the labels near them.

Rulings are stored under a digest of the prompt and the question's text, so rewording either discards them.
"""

import json
from asyncio import to_thread
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from bot.evaluation.cases import Remark
from bot.evaluation.clones import LocalChange
from bot.evaluation.matching import Pair
from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import Listener
from reviewers.agent.loop import Agent, AgentStopped
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import FinalTool
from reviewers.base.config import Config
from reviewers.base.digest import digest
from reviewers.base.text import printable
from reviewers.change.change import Change
from reviewers.change.load import load_change
from reviewers.findings.excerpts import cited_code
from reviewers.findings.finding import Candidate
from reviewers.git.diff import Side
from reviewers.git.repository import Repository
from reviewers.git.snapshot import Snapshot
from reviewers.graph.graph import Graph
from reviewers.llm.model import Model, Models

_CALLS = 2  # the second only repairs a malformed answer


class MatchedNumbers(BaseModel):
    finding: int
    reference: int  # the prompt's word for a label


class ReportMatches(FinalTool[AgentState]):
    """Name, by number, every finding and reference that raise the same problem."""

    tool_name = "match"

    pairs: list[MatchedNumbers]


_JUDGE: Role[AgentState, ReportMatches] = Role(
    "judge", tools=(), final_tools=(ReportMatches,), prompt_folder=Path(__file__).parent
)


@dataclass(frozen=True)
class Question:
    """What the judge is asked about one case.

    It sees only remarks with a neighbour, numbered in order of position, with no source, severity or verdict.
    """

    findings: Sequence[Remark]
    labels: Sequence[Remark]
    near: Sequence[Pair]  # the indexes of each finding and label that are neighbours

    @cached_property
    def shown_findings(self) -> dict[int, int]:
        """Each shown finding's index, by its number in the text."""
        return _number_by_position(self.findings, {finding for finding, _ in self.near})

    @cached_property
    def shown_labels(self) -> dict[int, int]:
        """Each shown label's index, by its number in the text."""
        return _number_by_position(self.labels, {label for _, label in self.near})

    @property
    def text(self) -> str:
        references = [
            f"R{number} {_describe(self.labels[index])}" for number, index in self.shown_labels.items()
        ]
        findings = [
            f"F{number} (near {self._neighbours_of(index)}) {_describe(self.findings[index])}"
            for number, index in self.shown_findings.items()
        ]
        return brief.join(brief.section("references", *references), brief.section("findings", *findings))

    def code(self, change: Change) -> str:
        """The section with the code that the shown remarks point at."""
        remarks = []
        for finding, label in self.near:
            remarks += [self.findings[finding], self.labels[label]]
        remarks.sort(key=lambda remark: remark.path)
        return brief.section("code", *cited_code(change, [_as_finding(remark) for remark in remarks]))

    def pairs_in(self, ruling: Sequence[Pair]) -> list[Pair]:
        """Turn a ruling's numbers back into indexes, keeping only pairs of neighbours."""
        pairs = set()
        for finding, label in ruling:
            if finding not in self.shown_findings or label not in self.shown_labels:
                raise AgentStopped("it named a comment that it was not shown")
            pairs.add((self.shown_findings[finding], self.shown_labels[label]))
        return sorted(pairs.intersection(self.near))

    def _neighbours_of(self, finding: int) -> str:
        numbers = [number for number, label in self.shown_labels.items() if (finding, label) in self.near]
        return ", ".join(f"R{number}" for number in numbers)


@dataclass(frozen=True)
class Judge:
    model: Model
    config: Config
    listener: Listener

    def key(self, question: Question, local: LocalChange) -> str:
        """The key that a ruling on this question is stored under."""
        return digest(self.model.name, _JUDGE.prompt, tuple(local.revisions), question.text)

    async def rule(self, question: Question, local: LocalChange) -> list[Pair]:
        """Ask the model, and return its matches as pairs of the numbers shown. Raises `AgentStopped`."""
        with Repository(local.clone) as repository:
            trusted = Snapshot(repository, local.revisions.trusted)
            change = await to_thread(load_change, trusted, local.revisions, ())
            text = brief.join(await to_thread(question.code, change), question.text)
            context = AgentContext(Graph(change), self.config, Models(self.model, self.model), self.listener)
            budget = Budget(_CALLS * self.model.context_tokens, rounds=0, seconds=self.config.limits.seconds)
            matches = await Agent("judge", _JUDGE, self.model, AgentState(context, budget)).run(text)
        return [(pair.finding, pair.reference) for pair in matches.pairs]


def _number_by_position(remarks: Sequence[Remark], indexes: set[int]) -> dict[int, int]:
    def position(index: int) -> tuple[str, tuple[int, int], str, int]:
        remark = remarks[index]
        return remark.path, remark.span, remark.note, index

    return dict(enumerate(sorted(indexes, key=position), 1))


def _describe(remark: Remark) -> str:
    """A remark on one line. Its note is quoted, so that it cannot pose as another remark."""
    start, end = remark.span
    removed = " (before the change)" if remark.side == "left" else ""
    return f"{printable(remark.path)}:{start}-{end}{removed} {json.dumps(remark.note, ensure_ascii=False)}"


def _as_finding(remark: Remark) -> Candidate:
    """A finding that holds only the remark's position, which is all that `cited_code` needs."""
    side: Side = "LEFT" if remark.side == "left" else "RIGHT"
    start, end = remark.span
    return Candidate(remark.path, side, start, end, severity="low", title="", body="", origin="")
