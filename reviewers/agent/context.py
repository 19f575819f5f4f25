"""What all the agents of one review, answer or fix share."""

from dataclasses import dataclass

from reviewers.agent.events import Event, Listener, TokensSpent
from reviewers.base.config import Config
from reviewers.change.change import Change
from reviewers.graph.graph import Graph
from reviewers.llm.model import Models, Usage


@dataclass
class AgentContext:
    """The code, settings and models that agents work with, and what they have spent so far."""

    graph: Graph
    config: Config
    models: Models
    listener: Listener | None = None
    usage: Usage = Usage()
    spare_tokens: int = 0  # what a deep review's lenses left of their shares, for its investigators
    verifier_failure: str | None = None

    @property
    def change(self) -> Change:
        return self.graph.change

    def emit(self, event: Event) -> None:
        """Pass an event to the listener, and count any usage that it reports."""
        if isinstance(event, TokensSpent):
            self.usage += event.usage
        if self.listener:
            self.listener(event)
