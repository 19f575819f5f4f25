"""The operator's limit on model calls in flight."""

import time
from dataclasses import dataclass, replace

from bot.server.metrics import MODEL_CALLS, MODEL_SLOT_WAIT, MODEL_TOKENS
from bot.store.slots import ModelSlots
from handlers.pull.spend import Wrapped
from reviewers.llm.model import ModelError, ModelReply, ModelRequest


@dataclass(frozen=True)
class Limited(Wrapped):
    slots: ModelSlots

    async def reply(self, request: ModelRequest) -> ModelReply:
        asked_at = time.monotonic()
        async with self.slots.hold():  # through its retries too, which eases a provider's 429s
            MODEL_SLOT_WAIT.observe(waited := time.monotonic() - asked_at)
            try:
                reply = await self.model.reply(replace(request, seconds_left=request.seconds_left - waited))
            except ModelError:
                MODEL_CALLS.labels("failed").inc()
                raise
        MODEL_CALLS.labels("answered").inc()
        MODEL_TOKENS.labels("input").inc(reply.usage.input_tokens)
        MODEL_TOKENS.labels("output").inc(reply.usage.output_tokens)
        return reply
