"""What a role is: a prompt and a set of tools. Each role is defined in the module that runs it."""

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

from reviewers.agent.tools.files import FILE_TOOLS
from reviewers.agent.tools.graph import GRAPH_TOOLS
from reviewers.agent.tools.tool import FinalTool, StateT, Tool
from reviewers.base.digest import digest

ResultT = TypeVar("ResultT", bound=FinalTool[Any], covariant=True)

READ_TOOLS = (*FILE_TOOLS, *GRAPH_TOOLS)
_PROMPTS = Path(__file__).with_name("prompts")


@dataclass(frozen=True)
class Role(Generic[StateT, ResultT]):
    """A kind of agent. Its tools need a `StateT`, and its result is the call of one of its final tools."""

    name: str  # of its prompt's file
    tools: tuple[type[Tool[StateT]], ...]
    final_tools: tuple[type[ResultT], ...]
    prompt_folder: Path = _PROMPTS

    @property
    def prompt(self) -> str:
        return _read_prompt(self.prompt_folder / f"{self.name}.md")

    def with_tools(self, *tools: type[Tool[StateT]]) -> Self:
        return replace(self, tools=(*self.tools, *tools))


@cache
def prompts_digest() -> str:
    """A digest of all the engine's prompts, so that editing one makes cached results stale."""
    return digest([_read_prompt(file) for file in sorted(_PROMPTS.glob("*.md"))])


@cache
def _read_prompt(file: Path) -> str:
    return file.read_text(encoding="utf-8").strip()
