"""A second model that takes over when the first is down or refuses.

pydantic-ai's own fallback is settled once a stream opens, which is before a refusal or a broken reply shows.
"""

from dataclasses import dataclass, replace

from reviewers.llm.model import Model, ModelError, ModelReply, ModelRequest, ModelUnavailable, Usage
from reviewers.llm.wrapper import ModelWrapper

_RETRY_SECONDS = 10  # how long the first model is retried, since another stands ready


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
        try:
            reply = await self.fallback.reply(request)
        except ModelError as error:
            raise ModelError(f"{notice}, and then {error}") from error
        return replace(reply, usage=reply.usage + takeover)
