"""Daily token ceilings. Each call is paid for before it is made, so they hold under concurrency."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from handlers.pull.job import Job
from handlers.pull.services import Ledger
from reviewers.llm.model import Model, ModelError, ModelReply, ModelRequest, Models

OUTSIDERS = "outsiders"
_DAY_SECONDS = 86_400
_OWNERS = {
    "server": "this server",
    "installation": "this installation",
    "repository": "this repository",
    OUTSIDERS: "authors without write access",
}


class Meter:
    def __init__(self, job: Job, *, outsider: bool = False) -> None:
        limits, repo = job.services.ceilings, job.repo
        self.ledger: Ledger = job.services.store.ledger
        self.ceilings = {
            "server": limits.server,
            f"installation:{repo.installation}": limits.installation,
            f"repository:{repo.id}": limits.repository,
        } | ({f"{OUTSIDERS}:{repo.id}": limits.outsiders} if outsider else {})
        self.reached: str | None = None
        self.refused_at = 0.0
        self._models = job.services.models

    @property
    def complaint(self) -> str:
        return f"today's token ceiling for {_OWNERS[self.reached or 'server']} is spent"

    def seconds_to_wait(self) -> float:
        """Until the end of the day that refused a call, which may be over already."""
        midnight = self.refused_at - self.refused_at % _DAY_SECONDS + _DAY_SECONDS
        return max(0, midnight - time.time()) + 1

    def models(self) -> Models | None:
        return wrap_each(self._models, lambda model: _Metered(model, self))


def wrap_each(models: Models | None, wrap: Callable[[Model], Model]) -> Models | None:
    """One model in both roles stays one."""
    if not models:
        return None
    capable = wrap(models.capable)
    return Models(capable, capable if models.fast is models.capable else wrap(models.fast))


@dataclass(frozen=True)
class Wrapped:
    """A model but for `reply`, which a subclass adds."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    def price(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.model.price(input_tokens, output_tokens)


@dataclass(frozen=True)
class _Metered(Wrapped):
    meter: Meter

    async def reply(self, request: ModelRequest) -> ModelReply:
        meter, now = self.meter, datetime.now(UTC)
        day = now.date().isoformat()
        reserved = request.input_tokens + request.max_output_tokens
        if account := await meter.ledger.reserve(day, meter.ceilings, reserved):
            meter.reached, meter.refused_at = account.partition(":")[0], now.timestamp()
            raise ModelError(meter.complaint)
        used = request.input_tokens  # a cancelled call is still billed for what it sent
        try:
            reply = await self.model.reply(request)
            used = reply.usage.tokens
            return reply
        except ModelError:
            used = 0
            raise
        finally:
            await meter.ledger.adjust(day, list(meter.ceilings), used - reserved)
