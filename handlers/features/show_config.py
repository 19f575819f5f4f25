"""`/review config`."""

import json

from handlers.features.conventions import listed
from handlers.posts import markdown
from handlers.pull.job import Job
from handlers.pull.workspace import open_pull
from reviewers.base.errors import InputError
from reviewers.base.secrets import mask
from reviewers.base.text import shorten


async def config_asked(job: Job) -> None:
    try:
        async with open_pull(job, await job.api.pull()) as prepared:
            effective, config = prepared.effective, prepared.config
    except InputError as error:
        return await job.reply(markdown.inline(str(error)))
    models, limits = job.services.models, config.limits
    operator = {
        "model": models and models.capable.name,
        "fast model": models and models.fast.name,
        "rounds a subagent": limits.rounds,
        "seconds a subagent": limits.seconds,
        "tokens a review": limits.review_tokens,
        "tokens a day for this repository": job.services.ceilings.repository,
        "tokens a day for authors without write access": job.services.ceilings.outsiders,
    }
    settings = effective.settings | {name: (value, "the operator") for name, value in operator.items()}
    rows = [
        f"- {markdown.code(name)}: {_shown(value)} ({markdown.inline(source)})"
        for name, (value, source) in settings.items()
    ]
    sources = ", ".join(
        markdown.code(source) for source in dict.fromkeys(r.source for r in config.instructions)
    )
    conventions = listed(await job.services.store.conventions.of(job.repo))
    parts = ["\n".join(rows), sources and f"Instructions for this change: {sources}", conventions]
    return await job.reply("\n\n".join(filter(None, parts)))


def _shown(value: object) -> str:
    return markdown.code(shorten(mask(json.dumps(value, ensure_ascii=False)), 500))
