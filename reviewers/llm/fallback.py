"""A second model that takes over when the first is down or refuses.

pydantic-ai's own fallback is settled once a stream opens, which is before a refusal or a broken reply shows.
"""

from dataclasses import dataclass, replace

from reviewers.llm.model import Model, ModelError, ModelReply, ModelRequest, ModelUnavailable, Usage
from reviewers.llm.wrapper import ModelWrapper

_RETRY_SECONDS = 10  # how long the first model is retried, since another stands ready
_INPUT_MARGIN = 1.25  # the input was counted for another tokenizer


@dataclass(frozen=True)
class ModelWithFallback(ModelWrapper):
    fallback: Model

    async def reply(self, request: ModelRequest) -> ModelReply:
        if self.fallback is self.model:
            return await self.model.reply(request)
        # A conversation stays with the fallback, whose cache and signed thinking it now holds.
        last_reply = request.turns[-2] if len(request.turns) > 1 else None
        if isinstance(last_reply, ModelReply) and last_reply.usage.fallbacks:
            return await self._ask_fallback(request, last_reply.usage.fallbacks[0])

        retry_seconds = min(_RETRY_SECONDS, request.seconds_left / 4)
        try:
            return await self.model.reply(replace(request, seconds_left=retry_seconds))
        except ModelUnavailable as error:
            notice = f"{self.fallback.name} took over from {self.name}, because {error.summary}"
        return await self._ask_fallback(request, notice)

    async def _ask_fallback(self, request: ModelRequest, notice: str) -> ModelReply:
        takeover = Usage(fallbacks=(notice,))
        request.progress.usage += takeover
        # The request was sized for the first model's context.
        room = self.fallback.context_tokens - int(request.input_tokens * _INPUT_MARGIN)
        if room <= 0:
            raise ModelError(f"{notice}, but the request does not fit its context")
        request = replace(request, max_output_tokens=min(request.max_output_tokens, room))
        try:
            reply = await self.fallback.reply(request)
        except ModelError as error:
            raise ModelError(f"{notice}, and then {error}") from error
        return replace(reply, usage=reply.usage + takeover)
