"""A pull request's state, hidden in the last line of its status comment. A stored format.

Every workflow comments under one name, and many post or edit in a fork's text. So under that name the
state counts only if our check run holds its digest: whoever can write that could as well write the verdict.
"""

import base64
import json
import logging
import re
import zlib
from copy import deepcopy
from dataclasses import asdict, replace

from pydantic import TypeAdapter

from handlers.github.client import GitHubRefused
from handlers.github.plain_token import WORKFLOW_LOGIN
from handlers.github.pull_api import PullApi
from handlers.posts.check import CHECK_NAME
from handlers.posts.status import STATUS_MARKER
from handlers.pull.state import PullState
from reviewers.base.digest import digest

log = logging.getLogger(__name__)

_FOOTER = re.compile(r"\n<!-- linepin:1 memo ([A-Za-z0-9+/=]+) -->\s*\Z")
_MAX_CHARACTERS = 100_000  # with the longest status, well below the 262,144 bytes of a comment
_MAX_UNPACKED_BYTES = 20_000_000


class EmbeddedStorage:
    """The `StateStorage` of one run with a plain token: read from the comment, then kept in memory."""

    def __init__(self) -> None:
        self._states: dict[int, PullState] = {}

    async def load(self, api: PullApi) -> PullState:
        if api.number not in self._states:
            self._states[api.number] = await _read_status_comment(api)
        return deepcopy(self._states[api.number])

    async def save(self, api: PullApi, state: PullState) -> None:
        self._states[api.number] = deepcopy(state)

    def comment_footer(self, state: PullState) -> str:
        return pack(state)

    def check_footer(self, api: PullApi, state: PullState) -> str:
        return _digest_footer(api, state)


def pack(state: PullState) -> str:
    """The state as a hidden line. Too large a state first forgets which lines were read, then all."""
    # Without what changes while a run works, so that the last digest fits its progress reports too.
    kept = replace(state, job="", run="", open_check=None, fix=None, settled=False, status_comment=None)
    forms = [kept]
    if state.report:
        report = replace(state.report, dropped=(), plan=())  # never published
        lean = replace(report, history=replace(report.history, seen={}))
        forms = [replace(kept, report=report), replace(kept, report=lean)]
    for form in forms:
        text = base64.b64encode(zlib.compress(json.dumps(asdict(form)).encode())).decode()
        if len(text) <= _MAX_CHARACTERS:
            return f"\n\n<!-- linepin:1 memo {text} -->"
    return ""


def unpack(body: str) -> PullState:
    """The state at the end of a comment, or an empty one."""
    match = _FOOTER.search(body)
    if not match:
        return PullState()
    try:
        text = zlib.decompressobj().decompress(base64.b64decode(match[1]), _MAX_UNPACKED_BYTES)
        return TypeAdapter(PullState).validate_python(json.loads(text))
    except (ValueError, RecursionError, zlib.error):
        log.warning("the state in the status comment is damaged, so only the threads are remembered")
        return PullState()


async def _read_status_comment(api: PullApi) -> PullState:
    comments = await api.our_comments(STATUS_MARKER.kind, inline=False)
    comment = comments.get(STATUS_MARKER.key)
    if not comment:
        return PullState()
    state = unpack(comment.body or "")
    if await api.identity.login() == WORKFLOW_LOGIN and not await _is_vouched_for(api, state):
        log.warning("no check run vouches for the status comment, so only the threads are remembered")
        state = PullState()
    return replace(state, status_comment=comment.id)


async def _is_vouched_for(api: PullApi, state: PullState) -> bool:
    if not state.head:
        return False
    try:
        runs = await api.check_runs(state.head, CHECK_NAME)
    except GitHubRefused:
        return False
    footer = _digest_footer(api, state)
    return any((run["output"]["summary"] or "").endswith(footer) for run in runs)


def _digest_footer(api: PullApi, state: PullState) -> str:
    as_read = pack(unpack(pack(state)))  # reading turns 0 into 0.0
    return f"\n\n<!-- linepin:1 seal {digest(api.repo.id, api.number, as_read)} -->"
