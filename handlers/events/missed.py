"""GitHub never resends a delivery that failed, but it keeps a log of them for some days."""

import logging
from collections.abc import AsyncIterator
from datetime import datetime

from pydantic import BaseModel

from handlers.events.triggers import EVENTS, MALFORMED, Trigger, Uninstalled, read_delivery
from handlers.github.client import Client, GitHubRefused

log = logging.getLogger(__name__)
_LOG = "/app/hook/deliveries"


class DeliveryAttempt(BaseModel):
    id: int
    guid: str  # shared by all attempts at one delivery
    delivered_at: datetime
    status_code: int
    event: str


async def missed_since(app: Client, moment: float) -> list[DeliveryAttempt]:
    """The first attempt at each delivery that was never answered with success, oldest first."""
    attempts = [attempt async for attempt in _attempts(app, moment)]
    answered = {attempt.guid for attempt in attempts if 200 <= attempt.status_code < 300}
    first = {a.guid: a for a in attempts if a.guid not in answered and a.event in (*EVENTS, "installation")}
    return sorted(first.values(), key=lambda attempt: (attempt.delivered_at, attempt.id))


async def fetch_again(app: Client, attempt: DeliveryAttempt) -> Trigger | Uninstalled | None:
    try:
        logged = await app.get(f"{_LOG}/{attempt.id}")
        read = read_delivery(attempt.event, attempt.guid, logged["request"]["payload"])
    except (GitHubRefused, *MALFORMED) as error:  # one bad entry must not hold up the rest for good
        log.warning("delivery %s cannot be fetched again (%s)", attempt.guid, type(error).__name__)
        return None
    if isinstance(read, Trigger):
        read.received_at = attempt.delivered_at.timestamp()
    return read


async def _attempts(app: Client, since: float) -> AsyncIterator[DeliveryAttempt]:
    """Newest first. This list is paged by cursor."""
    url: str | None = f"{_LOG}?per_page=100"
    while url:
        page = await app.request("GET", url)
        for attempt in map(DeliveryAttempt.model_validate, page.json()):
            if attempt.delivered_at.timestamp() < since:
                return
            yield attempt
        url = page.links.get("next", {}).get("url")
