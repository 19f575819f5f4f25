"""What a repository's maintainers have taught the reviewer."""

from collections.abc import Sequence

from handlers.posts import markdown
from handlers.pull.job import Job
from handlers.pull.services import Convention

MAX_CONVENTIONS, MAX_CHARACTERS = 50, 500


async def remember(job: Job) -> None:
    store, text = job.services.store.conventions, _text(job)
    known = await store.of(job.repo)
    if not text or len(text) > MAX_CHARACTERS:
        return await job.reply(
            f"Nothing was kept: give `/review remember` a rule of up to {MAX_CHARACTERS} characters."
        )
    if all(convention.text != text for convention in known):
        if len(known) >= MAX_CONVENTIONS:
            return await job.reply(
                f"Nothing was kept: the limit is {MAX_CONVENTIONS}. `/review forget` lists them."
            )
        await store.add(job.repo, text, job.trigger.sender)
    kept = [convention for convention in await store.of(job.repo) if convention.text == text]
    return await job.reply(f"Kept for later reviews of this repository:\n\n{listed(kept)}")


async def forget(job: Job) -> None:
    store, wanted = job.services.store.conventions, _text(job).removeprefix("#").casefold()
    known = await store.of(job.repo)
    exact = [c for c in known if wanted in (str(c.number), c.text.casefold())]
    matches = exact or [c for c in known if not wanted.isdigit() and wanted in c.text.casefold()]
    if len(matches) == 1:
        # Removal comes last: a job that was tried again after it could match another convention.
        await job.reply(f"Forgotten:\n\n{listed(matches)}")
        await store.remove(job.repo, matches[0].number)
    elif known:
        await job.reply(
            f"Nothing was forgotten. Name one with `/review forget NUMBER`:\n\n{listed(matches or known)}"
        )
    else:
        await job.reply("This repository has no remembered conventions.")


def listed(conventions: Sequence[Convention]) -> str:
    return "\n".join(
        f"- **{c.number}**: {markdown.inline(c.text)} (from {markdown.code(c.author)})" for c in conventions
    )


def _text(job: Job) -> str:
    return " ".join(job.trigger.words.split())
