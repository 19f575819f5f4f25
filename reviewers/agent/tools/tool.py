"""A tool is a class: its fields are the arguments, its docstring is what the model is told."""

import asyncio
import re
from functools import cache
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel

from reviewers.llm.model import ToolSpec

if TYPE_CHECKING:
    from reviewers.agent.state import AgentState


class ToolError(Exception):
    """A call that cannot be served. The message tells the model what would be."""


class ToolForbidden(ToolError):
    """A call that is refused for good, so the model is not asked to repair it."""


class Tool(BaseModel):
    reports: ClassVar[bool] = False  # offered in the last round too, and must succeed or be repaired
    concludes: ClassVar[bool] = False
    read_whole: ClassVar[bool] = False  # its answer is never cut to fit the round

    def run(self, state: "AgentState") -> str:
        """Bounded text for the model. May block."""
        raise NotImplementedError

    async def serve(self, state: "AgentState") -> str:
        """Tools that wait for something other than git override this instead of `run`."""
        return await asyncio.to_thread(self.run, state)

    def guidance(self, state: "AgentState") -> str | None:
        """The source of the rules that its answer holds, for the run's record."""
        return None


class FinalTool(Tool):
    """A call that ends a subagent's work. Its arguments are the result."""

    reports = True
    concludes = True

    async def serve(self, state: "AgentState") -> str:
        state.conclusion = self
        return "Received."


@cache
def spec_of(tool: type[Tool]) -> ToolSpec:
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", tool.__name__).lower()
    schema = tool.model_json_schema()
    parameters = _terse(schema, schema.get("$defs", {}))
    return ToolSpec(name, " ".join(cleandoc(tool.__doc__ or "").split()), parameters)


def _terse(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Only what a model needs of a schema: every call pays for the rest."""
    if "$ref" in schema:
        return _terse(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if "anyOf" in schema:  # an optional argument; a model can simply leave it out
        return _terse(schema["anyOf"][0] | {k: v for k, v in schema.items() if k != "anyOf"}, definitions)
    terse: dict[str, Any] = {
        key: schema[key] for key in ("type", "enum", "description", "required") if key in schema
    }
    if "items" in schema:
        terse["items"] = _terse(schema["items"], definitions)
    if "properties" in schema:
        terse.pop("description", None)
        terse["properties"] = {k: _terse(v, definitions) for k, v in schema["properties"].items()}
    return terse
