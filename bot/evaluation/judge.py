"""A model's ruling on which neighbouring remarks raise the same problem."""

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
from reviewers.findings.finding import Finding
from reviewers.git.repository import Repository
from reviewers.git.snapshot import Snapshot
from reviewers.graph.graph import Graph
from reviewers.llm.model import Model, Models

_ROUNDS = 2  # the second only repairs a malformed answer


class Same(BaseModel):
    finding: int
    reference: int


class Match(FinalTool):
    """Name, by number, every finding and reference that raise the same problem."""

    pairs: list[Same]


class _JudgeRole(Role):
    @property
    def prompt(self) -> str:
        return Path(__file__).with_name("judge.md").read_text(encoding="utf-8").strip()


_JUDGE = _JudgeRole("judge", (Match,))


@dataclass(frozen=True)
class Question:
    """Only remarks with a neighbour are shown, in order of place, with no source, severity or verdict."""

    findings: Sequence[Remark]
    labels: Sequence[Remark]
    near: Sequence[Pair]

    @cached_property
    def shown_findings(self) -> dict[int, int]:
        return _numbered(self.findings, {finding for finding, _ in self.near})

    @cached_property
    def shown_labels(self) -> dict[int, int]:
        return _numbered(self.labels, {label for _, label in self.near})

    @property
    def text(self) -> str:
        references = (f"R{number} {_line(self.labels[at])}" for number, at in self.shown_labels.items())
        findings = (
            f"F{number} (near {self._neighbours(at)}) {_line(self.findings[at])}"
            for number, at in self.shown_findings.items()
        )
        return brief.join(brief.section("references", *references), brief.section("findings", *findings))

    def code(self, change: Change) -> str:
        remarks = [remark for f, n in self.near for remark in (self.findings[f], self.labels[n])]
        places = [
            Finding(r.path, "LEFT" if r.side == "left" else "RIGHT", *r.span, "low", "", "", origin="")
            for r in sorted(remarks, key=lambda remark: remark.path)
        ]
        return brief.section("code", *cited_code(change, places))

    def pairs_in(self, ruling: Sequence[Pair]) -> list[Pair]:
        """From the numbers shown back to places in the lists."""
        if not all(f in self.shown_findings and r in self.shown_labels for f, r in ruling):
            raise AgentStopped("it named a comment that it was not shown")
        return sorted({(self.shown_findings[f], self.shown_labels[r]) for f, r in ruling} & {*self.near})

    def _neighbours(self, finding: int) -> str:
        return ", ".join(f"R{n}" for n, at in self.shown_labels.items() if (finding, at) in self.near)


@dataclass(frozen=True)
class Judge:
    model: Model
    config: Config
    listener: Listener

    def key(self, question: Question, where: LocalChange) -> str:
        return digest(self.model.name, _JUDGE.prompt, tuple(where.revisions), question.text)

    async def rule(self, question: Question, where: LocalChange) -> list[Pair]:
        """Pairs of the numbers shown. Raises `AgentStopped`."""
        with Repository(where.clone) as repository:
            trusted = Snapshot(repository, where.revisions.trusted)
            change = await to_thread(load_change, trusted, where.revisions, ())
            text = brief.join(await to_thread(question.code, change), question.text)
            context = AgentContext(Graph(change), self.config, Models(self.model, self.model), self.listener)
            budget = Budget(_ROUNDS * self.model.context_tokens, _ROUNDS, self.config.limits.seconds)
            agent = Agent("judge", _JUDGE, self.model, AgentState(change, context.graph), budget, context)
            ruling = await agent.run(text)
        assert isinstance(ruling, Match)
        return [(pair.finding, pair.reference) for pair in ruling.pairs]


def _numbered(remarks: Sequence[Remark], shown: set[int]) -> dict[int, int]:
    order = sorted(shown, key=lambda at: (remarks[at].path, remarks[at].span, remarks[at].note, at))
    return dict(enumerate(order, 1))


def _line(remark: Remark) -> str:
    """The note is quoted, so that it cannot pose as another remark."""
    place = "{}:{}-{}".format(printable(remark.path), *remark.span)
    removed = " (before the change)" if remark.side == "left" else ""
    return f"{place}{removed} {json.dumps(remark.note, ensure_ascii=False)}"
