"""`linepin action`: the event of a GitHub Actions run, handled as the App would its delivery."""

import json
import os
import uuid
from argparse import Namespace
from pathlib import Path

from bot.cli.exit_codes import INCOMPLETE
from bot.cli.pull import despite_outage, mention_missing_check
from bot.cli.token_services import TokenSettings, token_run
from bot.settings.engine import load_settings
from handlers.action import event_happened
from handlers.events.triggers import MALFORMED, Trigger, read_trigger
from handlers.github.plain_token import NO_INSTALLATION
from handlers.pull.decide import verdict_of
from reviewers.base.errors import InputError
from reviewers.base.text import printable

_AS_DELIVERIES = {
    "pull_request": "pull_request",
    "pull_request_target": "pull_request",
    "issue_comment": "issue_comment",
    "pull_request_review_comment": "pull_request_review_comment",
}
_PASSING = ("success", "neutral", "skipped")


async def run(arguments: Namespace) -> int:
    if not (trigger := _trigger()):
        print("This event asks nothing of Linepin.")
        return 0
    return await despite_outage(_handle(trigger))


async def _handle(trigger: Trigger) -> int:
    async with token_run(load_settings(TokenSettings)) as run:
        state = await event_happened(run.services, trigger)
    mention_missing_check(run)
    if not state.version:
        print("Nothing was reviewed.")
        return 0
    verdict = verdict_of(state, checks_only=run.services.checks_only)
    # A runner obeys commands in the log, and a title may quote the pull request.
    print(f"Linepin: {printable(verdict.title).replace('##[', '# #[')}")
    # A failed job would stay red after a later `/review`, so it speaks only where no check run can.
    return INCOMPLETE if "checks" in run.github.lacks and verdict.conclusion not in _PASSING else 0


def _trigger() -> Trigger | None:
    name, file = os.environ.get("GITHUB_EVENT_NAME"), os.environ.get("GITHUB_EVENT_PATH")
    if not name or not file:
        raise InputError(
            "GITHUB_EVENT_NAME and GITHUB_EVENT_PATH are not set: outside Actions, use review --pr"
        )
    if name not in _AS_DELIVERIES:
        raise InputError(f"the workflow ran on {name}; Linepin acts on {', '.join(_AS_DELIVERIES)}")
    try:
        payload = json.loads(Path(file).read_bytes()) | {"installation": {"id": NO_INSTALLATION}}
        trigger = read_trigger(_AS_DELIVERIES[name], uuid.uuid4().hex, payload)
    except (OSError, *MALFORMED) as error:
        raise InputError(f"GITHUB_EVENT_PATH does not hold a {name} event ({type(error).__name__})") from None
    # By the time that a runner has started, GitHub's API has caught up with the push.
    return trigger and trigger.model_copy(update={"replaced_sha": None})
