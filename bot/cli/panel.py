"""`linepin panel`: the stored runs, for whoever holds the link that it prints."""

import sys
from argparse import Namespace

import uvicorn
from starlette.applications import Starlette

from bot.panel.app import PanelApp
from bot.panel.link_auth import LinkAuth
from bot.server.web import listen
from bot.settings.engine import Settings, load
from bot.store.database import open_database


async def run(arguments: Namespace) -> int:
    engine = open_database(load(Settings).data_dir)
    with listen("127.0.0.1", arguments.port) as listener:
        door = LinkAuth(listener.getsockname()[1])
        app = Starlette(routes=PanelApp(engine, door).routes)
        print("Open this link; it works once. Ctrl-C stops the panel.", file=sys.stderr)
        print(door.link, flush=True)
        await uvicorn.Server(uvicorn.Config(app, access_log=False, log_level="warning")).serve([listener])
    return 0
