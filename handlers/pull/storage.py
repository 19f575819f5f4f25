"""Where a pull request's state is kept between jobs.

A server keeps it in its database. With a plain token there is none that lasts, so the state travels in
what we post: see `handlers/posts/embedded_state.py`.
"""

from typing import Protocol

from handlers.github.payloads import Repo
from handlers.github.pull_api import PullApi
from handlers.pull.state import PullState


class StateStorage(Protocol):
    async def load(self, api: PullApi) -> PullState: ...

    async def save(self, api: PullApi, state: PullState) -> None: ...

    def comment_footer(self, state: PullState) -> str:
        """Hidden text for the end of the status comment."""

    def check_footer(self, api: PullApi, state: PullState) -> str:
        """Hidden text for the end of the check's summary."""


class StateTable(Protocol):
    async def state(self, repo: Repo, number: int) -> PullState: ...

    async def save_state(self, repo: Repo, number: int, state: PullState) -> None: ...


class DatabaseStorage:
    """A server's `StateStorage`. It hides nothing in what is posted."""

    def __init__(self, table: StateTable) -> None:
        self._table = table

    async def load(self, api: PullApi) -> PullState:
        return await self._table.state(api.repo, api.number)

    async def save(self, api: PullApi, state: PullState) -> None:
        await self._table.save_state(api.repo, api.number, state)

    def comment_footer(self, state: PullState) -> str:
        return ""

    def check_footer(self, api: PullApi, state: PullState) -> str:
        return ""
