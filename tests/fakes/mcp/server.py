"""The library's MCP server on loopback, and the operator's file that names it."""

import socket
import threading
from contextlib import contextmanager

import uvicorn
import yaml

from tests.fakes.mcp.library import library
from tests.fakes.model import call


@contextmanager
def serving(calls, **options):
    """Serve the library on a free port, and yield its URL."""
    app = library(calls, **options).streamable_http_app(json_response=True)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def operators_file(folder, **server):
    """Write the settings for one server, "docs", and return their path."""
    file = folder / "mcp.yml"
    file.write_text(yaml.safe_dump({"docs": {"tools": ["look_up"], "repositories": ["acme/*"]} | server}))
    return file


def mcp_call(word, tool="docs.look_up"):
    return call("call_outside", tool=tool, arguments={"word": word})
