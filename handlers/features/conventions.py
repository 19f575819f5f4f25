"""`/review remember` and `/review forget`: what a repository's maintainers have taught the reviewer."""

from collections.abc import Sequence

from handlers.posts import markdown
from handlers.pull.job import Job
from handlers.pull.services import Convention

MAX_CONVENTIONS = 50
MAX_CHARACTERS = 500


async def remember(job: Job) -> None:
    store = job.services.store.conventions
    text = _typed_text(job)
    if not text or len(text) > MAX_CHARACTERS:
        await job.reply(
            f"Nothing was kept: give `/review remember` a rule of up to {MAX_CHARACTERS} characters."
        )
        return

    known = await store.for_repository(job.repo)
    if not any(convention.text == text for convention in known):
        if len(known) >= MAX_CONVENTIONS:
            await job.reply(f"Nothing was kept: the limit is {MAX_CONVENTIONS}. `/review forget` lists them.")
            return
        await store.add(job.repo, text, job.trigger.sender)

    kept = [convention for convention in await store.for_repository(job.repo) if convention.text == text]
    await job.reply(f"Kept for later reviews of this repository:\n\n{list_conventions(kept)}")


async def forget(job: Job) -> None:
    store = job.services.store.conventions
    known = await store.for_repository(job.repo)
    matches = _matching(known, _typed_text(job))
    if len(matches) == 1:
        # Removal comes last: a job that was tried again after it could match another convention.
        await job.reply(f"Forgotten:\n\n{list_conventions(matches)}")
        await store.remove(job.repo, matches[0].number)
    elif known:
        choices = list_conventions(matches or known)
        await job.reply(f"Nothing was forgotten. Name one with `/review forget NUMBER`:\n\n{choices}")
    else:
        await job.reply("This repository has no remembered conventions.")


def list_conventions(conventions: Sequence[Convention]) -> str:
    return "\n".join(
        f"- **{each.number}**: {markdown.inline(each.text)} (from {markdown.code(each.author)})"
        for each in conventions
    )


def _matching(known: Sequence[Convention], typed: str) -> list[Convention]:
    """Those with this number or exact text, or else those that contain the text."""
    wanted = typed.removeprefix("#").casefold()
    exact = [each for each in known if wanted in (str(each.number), each.text.casefold())]
    if exact or wanted.isdigit():
        return exact
    return [each for each in known if wanted in each.text.casefold()]


def _typed_text(job: Job) -> str:
    return " ".join(job.trigger.words.split())
