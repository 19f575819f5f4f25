"""From a webhook's payload to the little that we keep of it. A job reads everything else afresh."""

import re
import time
from collections.abc import Callable
from typing import Any, Literal

from pydantic import BaseModel

from handlers.events.commands import Command, parse_command
from handlers.github.payloads import Repo, User
from reviewers.base.secrets import mask

Kind = Literal[
    "opened",
    "pushed",
    "labeled",
    "closed",
    "command",
    "reply",
    "resolved",
    "unresolved",
    "queued",
    "new_day",
    "abandoned",
]
QUEUE_BRANCH = re.compile(r"((?:refs/heads/)?gh-readonly-queue/.+/)pr-(\d+)-([0-9a-f]+)")
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
Payload = dict[str, Any]
Fields = dict[str, Any] | None
_PULL_ACTIONS = {
    "opened": "opened",
    "reopened": "opened",
    "ready_for_review": "opened",
    "synchronize": "pushed",
    "labeled": "labeled",
    "unlabeled": "labeled",
    "closed": "closed",
}


class Trigger(BaseModel):
    """Stored in queued jobs, so a new field needs a default."""

    id: str  # the delivery's
    received_at: float
    kind: Kind
    repo: Repo
    number: int  # 0 where the payload names only a commit
    sender: str
    command: Command | None = None
    text: str = ""  # a reply's words, or a merge queue's branch
    comment: int | None = None
    thread: int | None = None  # the first comment of the inline thread that this happened in
    sha: str | None = None
    replaced_sha: str | None = None

    @property
    def words(self) -> str:
        return self.command.text if self.command else self.text

    @property
    def key(self) -> str:
        return f"{self.repo.id}-{self.number}"


class Uninstalled(BaseModel):
    id: str  # the delivery's
    installation: int


def read_delivery(event: str, delivery: str, payload: Payload) -> Trigger | Uninstalled | None:
    """Like `read_trigger`, with the event that every App gets without subscribing."""
    if event == "installation" and payload["action"] == "deleted":
        return Uninstalled(id=delivery, installation=payload["installation"]["id"])
    return read_trigger(event, delivery, payload)


def read_trigger(event: str, delivery: str, payload: Payload) -> Trigger | None:
    """None for what we ignore. A malformed payload raises one of `MALFORMED`."""
    if event not in EVENTS or not (fields := EVENTS[event](payload)):
        return None
    sender = User.model_validate(payload["sender"])
    if sender.is_bot and fields["kind"] in ("command", "reply", "resolved", "unresolved"):
        return None
    repository = payload["repository"]
    repo = Repo(
        id=repository["id"], full_name=repository["full_name"], installation=payload["installation"]["id"]
    )
    return Trigger(id=delivery, received_at=time.time(), repo=repo, sender=sender.login, **fields)


def _pull_request(payload: Payload) -> Fields:
    retargeted = payload["action"] == "edited" and "base" in (payload.get("changes") or {})
    if not (kind := "opened" if retargeted else _PULL_ACTIONS.get(payload["action"])):
        return None
    return {"kind": kind, "number": payload["pull_request"]["number"], "replaced_sha": payload.get("before")}


def _issue_comment(payload: Payload) -> Fields:
    if payload["action"] != "created" or not payload["issue"].get("pull_request"):
        return None
    comment = payload["comment"]
    if not (command := parse_command(mask(comment["body"] or ""))):
        return None
    return {
        "kind": "command",
        "number": payload["issue"]["number"],
        "command": command,
        "comment": comment["id"],
    }


def _review_comment(payload: Payload) -> Fields:
    if payload["action"] != "created":
        return None
    comment = payload["comment"]
    text, root = mask(comment["body"] or ""), comment.get("in_reply_to_id")
    place = {
        "number": payload["pull_request"]["number"],
        "comment": comment["id"],
        "thread": root or comment["id"],
    }
    if command := parse_command(text):
        return {"kind": "command", "command": command, **place}
    return {"kind": "reply", "text": text, **place} if root else None


def _review_thread(payload: Payload) -> Fields:
    if payload["action"] not in ("resolved", "unresolved"):
        return None
    first = payload["thread"]["comments"][0]
    thread = first.get("in_reply_to_id") or first["id"]
    return {"kind": payload["action"], "number": payload["pull_request"]["number"], "thread": thread}


def _rerun(payload: Payload) -> Fields:
    if payload["action"] != "rerequested":
        return None
    check = payload.get("check_run") or payload["check_suite"]
    branch = check.get("head_branch") or (check.get("check_suite") or {}).get("head_branch") or ""
    if queued := _queued(f"refs/heads/{branch}", check["head_sha"]):
        return queued
    # For a fork GitHub lists no pull request, so our runs carry its number.
    ours = (check.get("external_id") or "").partition(":")[0]
    number = int(ours) if ours.isdigit() else 0
    return {"kind": "command", "command": Command(verb="review"), "number": number, "sha": check["head_sha"]}


def _merge_group(payload: Payload) -> Fields:
    if payload["action"] != "checks_requested":
        return None
    return _queued(payload["merge_group"]["head_ref"], payload["merge_group"]["head_sha"])


def _queued(branch: str, sha: str) -> Fields:
    match = QUEUE_BRANCH.fullmatch(branch)
    return {"kind": "queued", "number": int(match[2]), "text": branch, "sha": sha} if match else None


EVENTS: dict[str, Callable[[Payload], Fields]] = {
    "pull_request": _pull_request,
    "issue_comment": _issue_comment,
    "pull_request_review_comment": _review_comment,
    "pull_request_review_thread": _review_thread,
    "check_run": _rerun,
    "check_suite": _rerun,
    "merge_group": _merge_group,
}
