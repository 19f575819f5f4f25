"""Daily token ceilings. Each call is paid for before it is made, so they hold under concurrency."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from handlers.pull.job import Job
from handlers.pull.services import Ledger
from reviewers.llm.model import ModelError, ModelReply, ModelRequest, Models
from reviewers.llm.wrapper import ModelWrapper, wrap_models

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
        return wrap_models(self._models, lambda model: _Metered(model, self))


@dataclass(frozen=True)
class _Metered(ModelWrapper):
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
