"""Verify a delivery, store it, answer. The work comes later."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs

from githubkit import webhooks
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response

from bot.server.metrics import ACKNOWLEDGEMENT, DELIVERIES
from bot.store.database import OUTAGES
from handlers.events.triggers import MALFORMED, Trigger, Uninstalled, read_delivery
from handlers.pull.logs import log_with

log = logging.getLogger(__name__)
MAX_DELIVERY_BYTES = 25 * 1024 * 1024
_MAX_DELIVERY_ID = 100
_STORING_SECONDS = 8  # GitHub hangs up after ten


class Webhook:
    def __init__(self, secret: str, accept: Callable[[Trigger | Uninstalled], Awaitable[None]]) -> None:
        self._secret, self._accept = secret, accept

    async def receive(self, request: Request) -> Response:
        with ACKNOWLEDGEMENT.time():
            try:
                outcome, status = await self._store(request)
            except HTTPException:
                DELIVERIES.labels("refused").inc()
                raise
        DELIVERIES.labels(outcome).inc()
        return PlainTextResponse(outcome, status)

    async def _store(self, request: Request) -> tuple[str, int]:
        body = await _bounded_body(request)
        if not (delivery := await run_in_threadpool(self._read, request, body)):
            return "ignored", 200
        log_with(delivery=delivery.id)
        try:
            await asyncio.wait_for(self._accept(delivery), _STORING_SECONDS)
        except (TimeoutError, *OUTAGES):
            log.warning("the database is not answering, so this delivery must be fetched again")
            return "unavailable", 503
        return "stored", 202

    def _read(self, request: Request, body: bytes) -> Trigger | Uninstalled | None:
        signature = request.headers.get("X-Hub-Signature-256", "")
        well_formed = signature.startswith("sha256=") and signature.isascii()
        if not well_formed or not webhooks.verify(self._secret, body, signature):
            raise HTTPException(
                401, "X-Hub-Signature-256 is missing or does not match LINEPIN_WEBHOOK_SECRET"
            )
        event, delivery = request.headers.get("X-GitHub-Event"), request.headers.get("X-GitHub-Delivery")
        if not event or not delivery or len(delivery) > _MAX_DELIVERY_ID:
            raise HTTPException(400, "X-GitHub-Event and X-GitHub-Delivery are required")
        try:
            text = parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body
            return read_delivery(event, delivery, json.loads(text))
        except MALFORMED as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else "it is not JSON of that shape"
            raise HTTPException(400, f"not a payload of this event: {cause}") from error


async def _bounded_body(request: Request) -> bytes:
    too_large = HTTPException(413, "a delivery may be at most 25 MB")
    if int(request.headers.get("Content-Length", 0)) > MAX_DELIVERY_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_DELIVERY_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "the delivery was cut short") from None
    return bytes(body)
