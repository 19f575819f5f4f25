"""The one tool through which an agent calls the MCP tools that the operator allowed."""

from collections.abc import Iterator, Sequence
from typing import Any

from reviewers.agent import brief
from reviewers.agent.tools.tool import Tool, ToolError
from reviewers.base.config import McpTool
from reviewers.base.text import shorten
from reviewers.guard.situation import Action
from reviewers.subagents.state import SubagentState

_RESULT_CHARACTERS = 8000


class CallMcpTool(Tool[SubagentState]):
    """Call one of the read-only MCP tools."""

    tool_name = "call_outside"

    tool: str
    arguments: dict[str, Any]

    async def serve(self, state: SubagentState) -> str:
        arguments = "\n".join(_flatten("arguments", self.arguments))
        verdict = await state.guard.judge(Action("call", self.tool, arguments))
        if verdict.outcome != "allowed":
            raise ToolError(f"Blocked: {verdict.reason}.")
        tool = next(tool for tool in state.context.config.mcp_tools if tool.name == self.tool)
        result = await tool.call(self.arguments)
        return brief.section("fact", shorten(result, _RESULT_CHARACTERS) or "(empty)")


def mcp_tools_section(tools: Sequence[McpTool]) -> str:
    """The part of a brief that describes the tools. A server's notes are given once."""
    texts = []
    for tool in tools:
        texts += [tool.notes, tool.usage]
    return brief.section("mcp_tools", *dict.fromkeys(texts))


def _flatten(name: str, value: object) -> Iterator[str]:
    """Spell out every key and value on a line of its own, for the guard to search for secrets.

    JSON would not do: its escapes hide a secret that follows a line break.
    """
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _flatten(key, item)
    elif isinstance(value, list):
        for item in value:
            yield name
            yield from _flatten(name, item)
    else:
        yield f'{name}: "{value}"'
