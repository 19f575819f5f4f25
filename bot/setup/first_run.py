"""A server that has no App yet serves the setup pages, and nothing else, until it has one."""

import socket
import sys
import tempfile

import uvicorn

from bot.settings.engine import load
from bot.settings.server import SetupSettings
from bot.setup.wizard import Wizard
from reviewers.base.errors import InputError


async def ensure_credentials(listener: socket.socket) -> None:
    settings = load(SetupSettings)
    if settings.has_credentials:
        return
    # Whatever would stop the server should do so before an App is created for it.
    settings.model_specs()
    _ensure_writable(settings)

    def finish(install_url: str) -> None:
        print(f"The App is created. Install it on your repositories:\n\n  {install_url}\n", file=sys.stderr)
        server.should_exit = True

    wizard = Wizard(settings, finish)
    config = uvicorn.Config(wizard.app, access_log=False, log_level="warning", timeout_graceful_shutdown=5)
    server = uvicorn.Server(config)
    link = f"{settings.address or _own_address(listener)}/setup?key={wizard.key}"
    print(f"Linepin has no GitHub App yet. Open this one-time link:\n\n  {link}\n", file=sys.stderr)
    # uvicorn closes the socket that it is given. On ours, callers queue up for the real server.
    await server.serve([listener.dup()])
    if not wizard.finished:
        raise SystemExit(0)  # a signal stopped it


def _ensure_writable(settings: SetupSettings) -> None:
    folder = settings.data_dir.expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"LINEPIN_DATA_DIR: cannot write to {folder}: {error.strerror}") from error


def _own_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    name = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return f"http://{name}:{port}"
