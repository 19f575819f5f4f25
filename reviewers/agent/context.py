from dataclasses import dataclass

from reviewers.agent.events import Event, Listener, Spent
from reviewers.base.config import Config
from reviewers.change.change import Change
from reviewers.graph.graph import Graph
from reviewers.llm.model import Models, Usage


@dataclass
class AgentContext:
    """What all the subagents of one piece of work share."""

    graph: Graph
    config: Config
    models: Models
    listener: Listener | None = None
    usage: Usage = Usage()
    spare_tokens: int = 0  # what a deep review's lenses left of their shares, for its verifiers

    @property
    def change(self) -> Change:
        return self.graph.change

    def emit(self, event: Event) -> None:
        if isinstance(event, Spent):
            self.usage += event.usage
        if self.listener:
            self.listener(event)
