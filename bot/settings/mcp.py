"""The operator's MCP servers. A repository can neither add one nor widen its allow-list."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from fnmatch import fnmatchcase
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError, model_validator

from reviewers.agent.tools.tool import ToolError
from reviewers.base.config import McpTool
from reviewers.base.errors import InputError
from reviewers.base.text import shorten

if TYPE_CHECKING:
    from mcp import Client

_SECONDS = 30


class _Server(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str | None = None
    headers: dict[str, str] = {}
    command: list[str] | None = Field(None, min_length=1)
    env: dict[str, str] = {}
    tools: list[str]
    repositories: list[str]

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if bool(self.url) == bool(self.command):
            raise ValueError("give one of `url` and `command`")
        return self


class McpServers:
    def __init__(self) -> None:
        self._tools: list[tuple[list[str], McpTool]] = []

    @classmethod
    async def configured_in(cls, file: Path | None) -> "McpServers":
        """Asks each server for its tools now, so that a bad setting fails at start-up."""
        found = cls()
        if file:
            for name, server in _read(file).items():
                found._tools += [
                    (server.repositories, tool) for tool in await _tools_of(name, server, file.parent)
                ]
        return found

    def for_repository(self, name: str) -> tuple[McpTool, ...]:
        return tuple(
            tool for globs, tool in self._tools if any(fnmatchcase(name.lower(), g.lower()) for g in globs)
        )


def _read(file: Path) -> dict[str, _Server]:
    if not find_spec("mcp"):
        raise InputError("LINEPIN_MCP_FILE needs Linepin installed with its `mcp` extra")
    try:
        return TypeAdapter(dict[str, _Server]).validate_python(yaml.safe_load(file.read_bytes()) or {})
    except OSError as error:
        raise InputError(f"LINEPIN_MCP_FILE: {error.strerror}") from error
    except yaml.YAMLError as error:  # its text would quote the line, which may hold a token
        mark = getattr(error, "problem_mark", None)
        raise InputError(
            f"LINEPIN_MCP_FILE is not valid YAML{f' at line {mark.line + 1}' if mark else ''}"
        ) from None
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}" for problem in error.errors())
        raise InputError(f"LINEPIN_MCP_FILE: {'; '.join(problems)}") from None


@asynccontextmanager
async def _connected(server: _Server, folder: Path) -> AsyncIterator["Client"]:
    """A connection for each call, so that no state passes between repositories."""
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.streamable_http import streamable_http_client

    async with (
        asyncio.timeout(_SECONDS),
        httpx2.AsyncClient(headers=server.headers, timeout=_SECONDS) as http,
    ):
        # A command starts beside the operator's file: the working directory may be the reviewed repository.
        target = (
            StdioServerParameters(
                command=server.command[0], args=server.command[1:], env=server.env, cwd=folder
            )
            if server.command
            else streamable_http_client(server.url or "", http_client=http)
        )
        async with Client(target) as client:
            yield client


async def _tools_of(name: str, server: _Server, folder: Path) -> list[McpTool]:
    try:
        async with _connected(server, folder) as client:
            notes, page = client.instructions, await client.list_tools()
            listed = {tool.name: tool for tool in page.tools}
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                listed |= {tool.name: tool for tool in page.tools}
    except Exception as error:
        raise InputError(f"the MCP server {name} did not answer ({_cause(error)})") from error
    tools = []
    for wanted in server.tools:
        if not (tool := listed.get(wanted)):
            raise InputError(f"the MCP server {name} has no tool {wanted}; it has {', '.join(listed)}")
        if tool.annotations and (
            tool.annotations.read_only_hint is False or tool.annotations.destructive_hint
        ):
            raise InputError(f"the MCP server {name} says that {wanted} is not read-only")
        purpose = shorten(tool.description or "", 400)
        usage = f"{name}.{wanted}: {purpose} Arguments: {json.dumps(tool.input_schema)}"
        tools.append(
            McpTool(
                f"{name}.{wanted}", usage, shorten(notes or "", 1000), partial(_call, server, folder, wanted)
            )
        )
    return tools


async def _call(server: _Server, folder: Path, tool: str, arguments: dict[str, Any]) -> str:
    try:
        async with _connected(server, folder) as client:
            result = await client.call_tool(tool, arguments)
    except Exception as error:
        raise ToolError(f"The outside tool failed ({_cause(error)}). Go on without it.") from error
    return "\n".join(part.text for part in result.content if part.type == "text")


def _cause(error: BaseException) -> str:
    """The SDK raises groups of whatever its transport met. Their text may hold the address or a header."""
    return _cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else type(error).__name__
