"""What a model is shown of each kind of MCP result."""

import pytest
from mcp import types

from bot.settings.mcp import McpServers
from tests.fakes.mcp.server import operators_file, serving

PAGE = types.TextResourceContents(uri="docs://half", text="Divide by two.")
BLOB = types.BlobResourceContents(uri="docs://chart", blob="AAAA")
TEXT = types.TextContent(text="No such word.")


@pytest.mark.parametrize(
    ("result", "shown"),
    [
        ({"content": [types.EmbeddedResource(resource=PAGE)]}, "docs://half:\nDivide by two."),
        ({"content": [types.EmbeddedResource(resource=BLOB)]}, "docs://chart:\n(binary content, not shown)"),
        ({"content": [types.ResourceLink(name="half", uri="docs://half")]}, "A link to half at docs://half."),
        ({"content": [types.ImageContent(data="AAAA", mime_type="image/png")]}, "(image content, not shown)"),
        ({"content": [], "structured_content": {"half": "½"}}, '{"half": "½"}'),
        ({"content": [TEXT], "structured_content": {"result": "No such word."}}, "No such word."),
        ({"content": [TEXT], "structured_content": {"near": "halve"}}, 'No such word.\n{"near": "halve"}'),
        ({"content": [types.TextContent(text='{"a":1}')], "structured_content": {"a": 1}}, '{"a":1}'),
        ({"content": [TEXT], "is_error": True}, "The tool reported an error:\nNo such word."),
    ],
)
async def test_each_kind_of_result_is_readable(tmp_path, result, shown):
    with serving([], answer=types.CallToolResult(**result)) as url:
        servers = await McpServers.load(operators_file(tmp_path, url=url))
        [tool] = servers.for_repository("acme/shop")
        assert await tool.call({"word": "half"}) == shown
