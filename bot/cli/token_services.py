"""The handlers' services for one run with a plain token."""

import os
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from pydantic import SecretStr

from bot.settings.mcp import McpServers
from bot.settings.models import connect_models
from bot.settings.server import GitHubSettings
from bot.store.database import open_database
from bot.store.store import SqlStore
from handlers.events.triggers import Trigger
from handlers.github.client import Connection, GitHubRefused
from handlers.github.hosts import Hosts
from handlers.github.payloads import Repo
from handlers.github.plain_token import WORKFLOW_LOGIN, PlainToken
from handlers.posts.embedded_state import EmbeddedStorage
from handlers.pull.services import Convention, DailyCeilings, Services
from handlers.pull.state import Controls
from reviewers.base.errors import InputError
from reviewers.review.cache import ReviewCache


class TokenSettings(GitHubSettings):
    github_token: SecretStr | None = None
    bot_login: str = WORKFLOW_LOGIN  # whose the token is, if not a person's

    @property
    def token(self) -> str:
        own = self.github_token.get_secret_value() if self.github_token else ""
        token = (own or os.environ.get("GH_TOKEN") or os.environ.get("GITHUB_TOKEN", "")).strip()
        if not token:
            raise InputError("a pull request needs a token: set GITHUB_TOKEN or LINEPIN_GITHUB_TOKEN")
        if not all("!" <= character <= "~" for character in token):
            raise InputError("the GitHub token holds a space or another character that no token has")
        return token


class _OnePull:
    """The controls of the one pull request, in memory: the data folder may be a server's too."""

    def __init__(self) -> None:
        self._controls = Controls()

    async def controls(self, repo: Repo, number: int) -> Controls:
        return self._controls

    async def save_controls(self, repo: Repo, number: int, controls: Controls) -> None:
        self._controls = controls

    async def numbers_with_head(self, repo: Repo, sha: str) -> list[int]:
        return []


class _NoConventions:
    async def for_repository(self, repo: Repo) -> list[Convention]:
        return []

    async def add(self, repo: Repo, text: str, author: str) -> None:
        raise InputError("conventions need the GitHub App")

    async def remove(self, repo: Repo, number: int) -> None:
        raise InputError("conventions need the GitHub App")


class _NoLedger:
    """A day's spend cannot be known here. Each review keeps its own ceiling."""

    async def reserve(self, day: str, ceilings: Mapping[str, int], tokens: int) -> str | None:
        return None

    async def adjust(self, day: str, accounts: Sequence[str], tokens: int) -> None:
        pass


class _RunStore:
    """Only results and runs reach the database, as in a local review."""

    def __init__(self, lasting: SqlStore) -> None:
        self.pulls, self.conventions, self.ledger = _OnePull(), _NoConventions(), _NoLedger()
        self.runs, self._lasting = lasting.runs, lasting

    def review_cache(self, subject: str, fresh_since: float = 0) -> ReviewCache:
        return self._lasting.review_cache(subject, fresh_since)


async def _no_later(trigger: Trigger, delay: float) -> None:
    raise InputError("work cannot be put off without the GitHub App")


@dataclass(frozen=True)
class TokenRun:
    github: PlainToken
    services: Services


@asynccontextmanager
async def token_run(settings: TokenSettings, model: str | None = None) -> AsyncIterator[TokenRun]:
    token, addresses = settings.token, settings.model_specs(model)
    store = SqlStore(open_database(settings.data_dir, settings.database_url))
    async with AsyncExitStack() as stack:
        stack.callback(store.engine.dispose)
        connection = Connection(Hosts.at(settings.github_url))
        stack.push_async_callback(connection.close)
        pace = partial(store.write_pacer.await_turn, interval=settings.write_interval_secs)
        github = PlainToken(connection, token, settings.bot_login, pace)
        services = Services(
            identity=github,
            states=EmbeddedStorage(),
            follows_pushes=False,
            store=_RunStore(store),
            config=settings.config,
            models=await stack.enter_async_context(connect_models(addresses)),
            checks_only=not addresses and bool(model or settings.model),
            ceilings=DailyCeilings(0, 0, 0, 0),
            mirrors=settings.data_dir.expanduser().resolve() / "git",
            push_settle_seconds=0,
            mcp_tools=(await McpServers.load(settings.mcp_file)).for_repository,
            panel_url=None,
            schedule=_no_later,
        )
        try:
            yield TokenRun(github, services)
        except GitHubRefused as refusal:
            raise InputError(_explained(refusal, settings.github_url)) from None


def _explained(refusal: GitHubRefused, github: str) -> str:
    causes = {
        401: f"{github} does not accept the token",
        404: f"{github} has no such pull request, or the token may not see it",
    }
    return causes.get(refusal.status) or str(refusal).replace("the App needs", "the token needs")
