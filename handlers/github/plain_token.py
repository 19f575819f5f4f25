"""Acting with a token that somebody gave us: a person's, or a workflow's GITHUB_TOKEN."""

import math
import re
from collections.abc import Awaitable, Callable
from typing import Any

from githubkit.auth import BaseAuthStrategy, TokenAuthStrategy

from handlers.github.app import App, RepoCredentials, Token
from handlers.github.client import Client, Connection, GitHubRefused
from handlers.github.payloads import Repo

NO_INSTALLATION = 0
EVERY_WORKFLOW = "github-actions[bot]"
_CHECK_RUNS = re.compile(r"/repos/[^/]+/[^/]+/check-runs")


class _Given:
    def __init__(self, value: str, pace: Callable[[int], Awaitable[None]]) -> None:
        # GitHub does not say what such a token may do, so we try.
        self._token, self._pace = Token(value, math.inf, {"contents": "write"}), pace

    async def token(self) -> Token:
        return self._token

    async def auth(self) -> BaseAuthStrategy:
        return TokenAuthStrategy(self._token.value)

    def expire(self) -> bool:
        return False

    async def await_turn_to_write(self) -> None:
        await self._pace(NO_INSTALLATION)


class _ChecksOptional(Client):
    """A personal token cannot create a check run, and the rest is still worth posting."""

    checks_refused = False

    async def write(
        self, method: str, url: str, body: Any, *, find: Callable[[], Awaitable[Any]] | None = None
    ) -> Any:
        is_check = _CHECK_RUNS.match(url)
        try:
            if not (is_check and self.checks_refused):
                return await super().write(method, url, body, find=find)
        except GitHubRefused as refusal:
            if not is_check or refusal.status != 403:
                raise
            self.checks_refused = True
        return {"id": -1}  # writes to this run end here too


class PlainToken(App):
    """Stands where the handlers expect the App."""

    client: _ChecksOptional

    def __init__(
        self, connection: Connection, token: str, bot_login: str, pace: Callable[[int], Awaitable[None]]
    ) -> None:
        self.connection, self.pace, self._given = connection, pace, _Given(token, pace)
        self.client = _ChecksOptional(connection, self._given)
        self._bot_login, self._login = bot_login, None

    async def login(self) -> str:
        self._login = self._login or await self._person() or self._bot_login
        return self._login

    async def _person(self) -> str | None:
        try:
            return str((await self.client.get("/user"))["login"])
        except GitHubRefused as refusal:
            if refusal.status != 403:  # which is what any token of an App gets
                raise
        return None

    async def repository(self, full_name: str) -> Repo:
        found = await self.client.get(f"/repos/{full_name}")
        return Repo(id=found["id"], full_name=found["full_name"], installation=NO_INSTALLATION)

    def credentials(self, repo: Repo) -> RepoCredentials:
        return self._given

    def organisation_credentials(self, repo: Repo) -> RepoCredentials:
        return self._given
