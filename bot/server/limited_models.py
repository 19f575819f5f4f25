"""The operator's limit on model calls in flight."""

import time
from dataclasses import dataclass

from bot.server.metrics import MODEL_CALLS, MODEL_SLOT_WAIT, MODEL_TOKENS
from bot.store.coordination import ModelSlots
from reviewers.llm.model import ModelError, ModelReply, ModelRequest
from reviewers.llm.wrapper import ModelWrapper


@dataclass(frozen=True)
class LimitedModel(ModelWrapper):
    """A model whose calls each wait for a slot, and are counted in the metrics."""

    slots: ModelSlots

    async def reply(self, request: ModelRequest) -> ModelReply:
        asked_at = time.monotonic()
        async with self.slots.hold():  # held through the call's retries too, which eases a provider's 429s
            MODEL_SLOT_WAIT.observe(time.monotonic() - asked_at)
            try:
                reply = await self.model.reply(request)
            except ModelError:
                MODEL_CALLS.labels("failed").inc()
                raise
            finally:
                MODEL_TOKENS.labels("input").inc(request.progress.usage.input_tokens)
                MODEL_TOKENS.labels("output").inc(request.progress.usage.output_tokens)
        MODEL_CALLS.labels("answered").inc()
        return reply
