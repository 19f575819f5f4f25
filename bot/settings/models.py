from asyncio import Task, create_task, gather
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from reviewers.llm.endpoint import Endpoint, ModelSpec
from reviewers.llm.model import Models


class Endpoints:
    """The configured models. Their SDK is slow to import, so the caller chooses when that starts."""

    def __init__(self, addresses: tuple[ModelSpec, ModelSpec] | None) -> None:
        self._endpoints = {address: Endpoint(address) for address in addresses or ()}
        self._connecting: Task[None] | None = None
        self.models = Models(*(self._endpoints[address] for address in addresses)) if addresses else None

    async def connect(self) -> None:
        for endpoint in self._endpoints.values():
            await endpoint.connect()

    def connect_soon(self) -> None:
        self._connecting = create_task(self.connect())

    async def raise_bad_setting(self) -> None:
        if self._connecting:
            await self._connecting

    async def aclose(self) -> None:
        if self._connecting:
            await gather(self._connecting, return_exceptions=True)
        await gather(*(endpoint.close() for endpoint in self._endpoints.values()))


@asynccontextmanager
async def bound_models(addresses: tuple[ModelSpec, ModelSpec] | None) -> AsyncIterator[Models | None]:
    """Every role's model, bound before the first turn, so that a bad setting fails at start-up."""
    async with aclosing(Endpoints(addresses)) as endpoints:
        await endpoints.connect()
        yield endpoints.models
