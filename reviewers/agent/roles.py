"""A role is a prompt and a set of tools."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from reviewers.agent.tools.files import FILE_TOOLS
from reviewers.agent.tools.graph import GRAPH_TOOLS
from reviewers.agent.tools.tool import Tool
from reviewers.base.digest import digest
from reviewers.review.tools import Answer, Finish, ReportFinding, Rule

_PROMPTS = Path(__file__).with_name("prompts")
READ_TOOLS: tuple[type[Tool], ...] = (*FILE_TOOLS, *GRAPH_TOOLS)


@cache
def prompt(name: str) -> str:
    return (_PROMPTS / f"{name}.md").read_text(encoding="utf-8").strip()


@cache
def prompts_digest() -> str:
    return digest([prompt(file.stem) for file in sorted(_PROMPTS.glob("*.md"))])


@dataclass(frozen=True)
class Role:
    name: str
    tools: tuple[type[Tool], ...]

    @property
    def prompt(self) -> str:
        return prompt(self.name)

    def having(self, *tools: type[Tool]) -> "Role":
        return replace(self, tools=(*self.tools, *tools))


REVIEWER = Role("reviewer", (*READ_TOOLS, ReportFinding, Finish))
VERIFIER = Role("verifier", (Rule,))
ANSWERER = Role("answerer", (*READ_TOOLS, Answer))
