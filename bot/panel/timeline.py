"""A run's events, sorted into what its page tells."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from reviewers.agent.events import (
    AgentEnded,
    AgentEvent,
    AgentStarted,
    Event,
    FindingExcerpt,
    Found,
    GuardVerdict,
    PhaseStarted,
    RoundEnded,
    Spent,
    ToolUse,
    UnitEnded,
    UnitStarted,
)
from reviewers.findings.finding import Finding
from reviewers.git.diff import Hunk
from reviewers.llm.model import Usage
from reviewers.review.recording import Run


@dataclass
class Span:
    """In seconds into the run. Until it has ended, `end` is its latest sign of life."""

    start: float
    end: float
    ended: bool = False


@dataclass
class Subagent:
    """All the work done under one name: the guard, for one, starts anew for each action."""

    name: str
    units: list[UnitStarted] = field(default_factory=list)
    starts: list[AgentStarted] = field(default_factory=list)
    ends: int = 0
    spans: list[Span] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    usage: Usage = Usage()
    rounds: list[tuple[float, RoundEnded]] = field(default_factory=list)

    @property
    def tools(self) -> list[ToolUse]:
        return [use for _, round in self.rounds for use in round.tools]

    @property
    def warnings(self) -> int:
        return sum(bool(round.warning) for _, round in self.rounds)

    @property
    def tiers(self) -> list[str]:
        """Those of its work where that was rated, or else those of its models."""
        return list(dict.fromkeys([u.tier for u in self.units] or [start.tier for start in self.starts]))

    @property
    def guidance(self) -> list[str]:
        given = (source for unit in self.units for source in unit.guidance)
        return list(dict.fromkeys([*given, *(use.guidance for use in self.tools if use.guidance)]))

    @property
    def unfinished(self) -> bool:
        return bool(self.spans) and not self.spans[-1].ended

    def note(self, at: float, event: UnitStarted | UnitEnded | AgentEvent) -> None:
        if isinstance(event, UnitStarted | AgentStarted) and not self.unfinished:
            self.spans.append(Span(at, at))
        if self.spans:
            self.spans[-1].end = at
        match event:
            case UnitStarted():
                self.units.append(event)
            case AgentStarted():
                self.starts.append(event)
            case RoundEnded():
                self.rounds.append((at, event))
            case Spent():
                self.usage += event.usage
            case AgentEnded() | UnitEnded():
                self._end(event)

    def _end(self, event: AgentEnded | UnitEnded) -> None:
        self.ends += isinstance(event, AgentEnded)
        if self.spans:
            self.spans[-1].ended = self.ends >= len(self.starts)
        if event.failure and event.failure not in self.failures:
            self.failures.append(event.failure)


class Timeline:
    def __init__(self, run: Run, events: Iterable[tuple[float, Event]]) -> None:
        self.subagents: dict[str, Subagent] = {}
        self.phases: list[tuple[float, str]] = []
        self.verdicts: list[tuple[float, GuardVerdict]] = []
        self.candidates: list[Finding] = []
        self._rows: dict[object, Hunk] = {}
        self.seconds = (run.finished_at or run.started_at) - run.started_at
        for at, event in events:
            self.seconds = max(self.seconds, at - run.started_at)
            self._note(at - run.started_at, event)

    def rows_of(self, finding: Finding) -> Hunk:
        return self._rows.get(_place(finding), ())

    @property
    def guidance(self) -> dict[str, list[str]]:
        """Each rule or skill, with the subagents that were given it or loaded it."""
        users: dict[str, list[str]] = {}
        for agent in self.subagents.values():
            for source in agent.guidance:
                users.setdefault(source, []).append(agent.name)
        return users

    def _note(self, at: float, event: Event) -> None:
        match event:
            case PhaseStarted():
                self.phases.append((at, event.phase))
            case (
                UnitStarted(name)
                | UnitEnded(name)
                | AgentStarted(name)
                | AgentEnded(name)
                | RoundEnded(name)
                | Spent(name)
            ):
                self.subagents.setdefault(name, Subagent(name)).note(at, event)
            case Found():
                self.candidates.append(event.finding)
            case GuardVerdict():
                self.verdicts.append((at, event))
            case FindingExcerpt():
                self._rows[_place(event)] = event.rows


def _place(of: Finding | FindingExcerpt) -> object:
    return of.path, of.side, of.start_line, of.line, of.code
