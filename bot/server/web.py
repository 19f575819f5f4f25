"""The HTTP side of a process: its routes, its health probes, and serving them."""

import socket
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from bot.server.metrics import JOBS_WAITING
from bot.server.webhook import Webhook

ReadinessProbe = Callable[[], str | None]  # says why the process is not ready, if it is not


def web_app(
    webhook: Webhook, why_not_ready: ReadinessProbe, more_routes: Sequence[BaseRoute] = ()
) -> Starlette:
    """Build the app of the main port."""
    webhook_route = Route("/webhook", webhook.receive, methods=["POST"])
    return Starlette(routes=[webhook_route, *_probe_routes(why_not_ready), *more_routes])


def monitoring_app(why_not_ready: ReadinessProbe, count_waiting: Callable[[], Awaitable[int]]) -> Starlette:
    """Build the app that serves `/metrics`. It gets its own port, as the main one is open to the world."""

    async def metrics(request: Request) -> Response:
        if not why_not_ready():
            JOBS_WAITING.set(await count_waiting())
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Starlette(routes=[Route("/metrics", metrics), *_probe_routes(why_not_ready)])


def _probe_routes(why_not_ready: ReadinessProbe) -> list[Route]:
    async def healthy(request: Request) -> Response:
        return PlainTextResponse("ok")

    async def ready(request: Request) -> Response:
        if reason := why_not_ready():
            return PlainTextResponse(reason, 503)
        return PlainTextResponse("ok")

    return [Route("/healthz", healthy), Route("/readyz", ready)]


class _ServerWithoutSignals(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave signals to the worker, which goes on storing deliveries while it drains."""
        yield


async def serve_on(listener: socket.socket, app: Starlette) -> None:
    config = uvicorn.Config(app, access_log=False, log_config=None)
    await _ServerWithoutSignals(config).serve([listener])
