import asyncio
import itertools
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from starlette.applications import Starlette

from bot.panel.mount import panel_routes
from bot.settings.server import ServerSettings
from bot.store.database import open_database
from bot.store.runs import SqlRunLog
from tests.bot.panel.visiting import signed_in
from tests.fakes.github import FakeGitHub
from tests.fakes.github.api.oauth import OAuth


class Panel:
    """The panel alone, over HTTP in this process, before a database that the test fills."""

    def __init__(self, github, engine, stack):
        self.github, self.engine, self._stack = github, engine, stack
        self.oauth, self.runs, self._people = OAuth(github), SqlRunLog(engine), itertools.count()
        self.url = self.serve()

    def serve(self, **changes):
        listener = socket.create_server(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        github = self.github
        app = {
            "app_id": "1",
            "private_key": github.private_key,
            "webhook_secret": "x",
            "github_url": github.url,
        }
        door = {
            "public_url": url,
            "client_id": github.auth.client_id,
            "client_secret": self.oauth.client_secret,
        }
        routes = panel_routes(ServerSettings(**app | door | changes), self.engine)
        self._stack.enter_context(_serving(listener, Starlette(routes=routes)))
        return f"{url}/panel"

    def writer(self):
        """A new repository, and a client signed in as somebody who can write to no other."""
        login, repo = f"person{next(self._people)}", self.github.create_repo({"README.md": ""})
        repo.roles = {login: "write"}
        return repo, self._stack.enter_context(signed_in(self.oauth, self.url, login))

    def store(self, run, *events):
        self.wait(self.runs.save(run, [(run.started_at + 1, event) for event in events]))
        return run

    def wait(self, work):
        with ThreadPoolExecutor() as pool:  # a browser may hold this thread's event loop
            pool.submit(asyncio.run, work).result()


@contextmanager
def _serving(listener, app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    yield
    server.should_exit = True
    thread.join()


@pytest.fixture(scope="module")
def database_url():
    return None


@pytest.fixture(scope="module")
def panel(tmp_path_factory, database_url):
    folder = tmp_path_factory.mktemp("panel")
    with FakeGitHub(folder / "github") as github, ExitStack() as stack:
        engine = open_database(folder / "data", database_url)
        stack.callback(engine.dispose)
        yield Panel(github, engine, stack)
