"""The check run. Its creation is written down first, so that no crash can leave one open for good."""

import asyncio
import logging
import uuid
from dataclasses import replace
from typing import Any, Literal
from urllib.parse import urlencode

from handlers.github.client import GitHubRefused, GitHubUnavailable
from handlers.posts import markdown
from handlers.pull.decide import SUPERSEDED
from handlers.pull.job import Job
from handlers.pull.state import OpenCheck, Verdict
from reviewers.base.text import printable, shorten

CHECK_NAME = "Linepin"
log = logging.getLogger(__name__)


class Check:
    def __init__(self, job: Job, sha: str) -> None:
        self._job, self._sha = job, sha
        self._url = f"{job.api.root}/check-runs"
        self._pending: asyncio.Task[None] | None = None

    def show_soon(self, status: Literal["queued", "in_progress"]) -> None:
        """Writes are paced, and the review should not wait for these."""
        earlier = self._pending

        async def show() -> None:
            if earlier:
                await earlier
            try:
                await self._write({"status": status})
            except (GitHubUnavailable, GitHubRefused) as error:
                log.warning("the check could not be shown as %s: %s", status, error)

        self._pending = asyncio.create_task(show())

    async def conclude(self, verdict: Verdict, summary: str | None = None) -> None:
        if self._pending:
            await self._pending
        await self._write(_concluded(verdict, summary))
        self._job.state.open_check = None
        await self._job.save()

    async def close_leftover(self) -> None:
        """Conclude the run that an earlier job left open, if any."""
        if run_id := await self._open_run():
            await self._job.api.client.write("PATCH", f"{self._url}/{run_id}", _concluded(SUPERSEDED, None))
        if self._job.state.open_check:
            self._job.state.open_check = None
            await self._job.save()

    async def _write(self, fields: dict[str, Any]) -> None:
        identity = self._job.api.identity
        if "checks" not in identity.lacks:
            with identity.if_allowed("checks"):  # a personal token cannot; the rest is still worth posting
                await self._create_or_update(fields)

    async def _create_or_update(self, fields: dict[str, Any]) -> None:
        job, state = self._job, self._job.state
        if state.open_check and state.open_check.sha != self._sha:
            await self.close_leftover()
        if run_id := await self._open_run():
            await job.api.client.write("PATCH", f"{self._url}/{run_id}", fields)
            return
        # A completed run cannot be reopened, so every review makes a new one.
        state.open_check = opening = OpenCheck(self._sha, f"{job.number}:{uuid.uuid4().hex}")
        await job.save()
        body = {"name": CHECK_NAME, "head_sha": self._sha, "external_id": opening.external_id, **fields}
        if panel := job.services.panel_url:
            body["details_url"] = (
                f"{panel}/runs?{urlencode({'repository': job.repo.full_name, 'pull': job.number})}"
            )
        created = await job.api.client.write("POST", self._url, body, find=lambda: self._find(opening))
        state.open_check = replace(opening, id=created["id"])

    async def _open_run(self) -> int | None:
        known = self._job.state.open_check
        if "checks" in self._job.api.identity.lacks:
            return None
        if not known or known.id:
            return known.id if known else None
        found = await self._find(known)
        return found["id"] if found else None

    async def _find(self, check: OpenCheck) -> Any:
        runs = await self._job.api.check_runs(check.sha, CHECK_NAME)
        return next((run for run in runs if run.get("external_id") == check.external_id), None)


def _concluded(verdict: Verdict, summary: str | None) -> dict[str, Any]:
    title = shorten(printable(verdict.title), 200)
    return {
        "conclusion": verdict.conclusion,
        "output": {"title": title, "summary": summary or verdict.detail or markdown.inline(title)},
    }
