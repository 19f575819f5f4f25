import asyncio

from handlers.events.triggers import Trigger
from handlers.github.markers import Marker
from handlers.github.pull_api import PullApi
from handlers.pull.logs import log_with
from handlers.pull.services import Services
from handlers.pull.state import Controls, PullState
from reviewers.base.digest import digest
from reviewers.review.recording import Recorder, Run


class Job:
    """One trigger's work on one pull request. It may run twice, so all that it posts is idempotent."""

    state: PullState

    def __init__(self, services: Services, trigger: Trigger) -> None:
        self.services, self.trigger = services, trigger
        self.repo, self.number = trigger.repo, trigger.number
        self.api = PullApi(services.app, self.repo, self.number)
        self._saving = asyncio.Lock()
        log_with(delivery=trigger.id, repository=self.repo.full_name, pull=self.number)

    async def load(self) -> None:
        self.state = await self.services.store.pulls.state(self.repo, self.number)

    async def save(self) -> None:
        async with self._saving:
            await self.services.store.pulls.save_state(self.repo, self.number, self.state)

    async def controls(self) -> Controls:
        return await self.services.store.pulls.controls(self.repo, self.number)

    @property
    def reply_key(self) -> str:
        return digest(self.trigger.comment or self.trigger.id)

    async def reply(self, text: str) -> None:
        """Answer where we were addressed, once for each comment."""
        await self.api.comment_once(Marker("reply", self.reply_key), text, self.trigger.thread)

    async def refuse(self, text: str) -> None:
        """Like `reply`, but one person hears one refusal once."""
        key = digest(self.trigger.sender, self.trigger.thread, text)
        await self.api.comment_once(Marker("reply", key), text, self.trigger.thread)

    def recorder(self, scope: str, requested_by: str | None, confirmed_by: str | None = None) -> Recorder:
        repo = self.repo
        run = Run(repo.full_name, scope, repo.id, repo.installation, self.number, requested_by, confirmed_by)
        log_with(run=run.id)
        return Recorder(run, self.services.store.runs)
