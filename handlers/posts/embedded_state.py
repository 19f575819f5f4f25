"""A pull request's state, hidden in the last line of its status comment. A stored format.

With a plain token there is no database that lasts, so this is what the next run knows.

Every workflow comments under one name, and many post or edit in a fork's text. So under that name a memo
counts only with its seal in our check run: whoever can write that could as well write the verdict.
"""

import base64
import json
import logging
import re
import zlib
from dataclasses import asdict, replace

from pydantic import TypeAdapter

from handlers.github.client import GitHubRefused
from handlers.github.plain_token import EVERY_WORKFLOW
from handlers.posts.check import NAME
from handlers.pull.job import Job
from handlers.pull.state import PullState
from reviewers.base.digest import digest

log = logging.getLogger(__name__)
_MEMO = re.compile(r"\n<!-- linepin:1 memo ([A-Za-z0-9+/=]+) -->\s*\Z")
_MAX_CHARACTERS = 100_000  # with the longest status, well below the 262,144 bytes of a comment
_MAX_UNPACKED_BYTES = 20_000_000


def memo_of(state: PullState) -> str:
    """Too large a state first forgets which lines were reviewed. Failing that, the threads must do."""
    # Without what changes while a run works, so that the last seal fits its progress reports too.
    kept = replace(state, job="", run="", open_check=None, fix=None, settled=False, status_comment=None)
    forms = [kept]
    if report := state.report:
        report = replace(report, dropped=(), plan=())  # never published
        lean = replace(report, history=replace(report.history, seen={}))
        forms = [replace(kept, report=form) for form in (report, lean)]
    packed = (base64.b64encode(zlib.compress(json.dumps(asdict(form)).encode())).decode() for form in forms)
    return next(
        (f"\n\n<!-- linepin:1 memo {text} -->" for text in packed if len(text) <= _MAX_CHARACTERS), ""
    )


def read_memo(body: str) -> PullState:
    if not (match := _MEMO.search(body)):
        return PullState()
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(match[1]), _MAX_UNPACKED_BYTES)
        return TypeAdapter(PullState).validate_python(json.loads(text))
    except (ValueError, RecursionError, zlib.error):
        log.warning("the memo in the status comment is damaged, so only the threads are remembered")
        return PullState()


def seal_of(job: Job, state: PullState) -> str:
    """The last line of the check's summary."""
    as_read = memo_of(read_memo(memo_of(state)))  # reading turns 0 into 0.0
    return f"\n\n<!-- linepin:1 seal {digest(job.repo.id, job.number, as_read)} -->"


async def trusted_memo(job: Job, body: str) -> PullState:
    state = read_memo(body)
    if await job.api.app.login() != EVERY_WORKFLOW or (state.head and await _is_sealed(job, state)):
        return state
    log.warning("no check run vouches for the status comment, so only the threads are remembered")
    return PullState()


async def _is_sealed(job: Job, state: PullState) -> bool:
    try:
        runs = await job.api.check_runs(state.head, NAME)
    except GitHubRefused:
        return False
    seal = seal_of(job, state)
    return any((run["output"]["summary"] or "").endswith(seal) for run in runs)
