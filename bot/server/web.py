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
from reviewers.base.errors import InputError

Obstacle = Callable[[], str | None]  # why the process is not ready


def web_app(webhook: Webhook, obstacle: Obstacle, more: Sequence[BaseRoute] = ()) -> Starlette:
    return Starlette(routes=[Route("/webhook", webhook.receive, methods=["POST"]), *_probes(obstacle), *more])


def monitoring_app(obstacle: Obstacle, count_waiting: Callable[[], Awaitable[int]]) -> Starlette:
    """For a port of its own, since the webhook's is open to the world."""

    async def metrics(request: Request) -> Response:
        if not obstacle():
            JOBS_WAITING.set(await count_waiting())
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return Starlette(routes=[Route("/metrics", metrics), *_probes(obstacle)])


def _probes(obstacle: Obstacle) -> list[Route]:
    async def healthy(request: Request) -> Response:
        return PlainTextResponse("ok")

    async def ready(request: Request) -> Response:
        reason = obstacle()
        return PlainTextResponse(reason or "ok", 503 if reason else 200)

    return [Route("/healthz", healthy), Route("/readyz", ready)]


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from error
    # Connections inherit this. Without it, a reply's body waits 40 ms for its header to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the node's, which goes on storing deliveries while it drains."""
        yield


async def serve_on(listener: socket.socket, app: Starlette) -> None:
    await _Server(uvicorn.Config(app, access_log=False, log_config=None)).serve([listener])
