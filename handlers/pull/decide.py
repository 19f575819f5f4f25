"""Whether to review, and what the check says afterwards. Values in, values out."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from handlers.events.triggers import Trigger
from handlers.github.payloads import Pull
from handlers.pull.state import Controls, PullState, ReviewRequest, Verdict
from reviewers.base.text import count
from reviewers.change.load import IGNORED
from reviewers.review.report import Report
from reviewers.rules.schema import AutoReview

CANCELLED = Verdict("action_required", "Cancelled", "Comment `/review` to go on from where it stopped.")
PAUSED = Verdict("action_required", "Paused", "Pushes are not reviewed. Comment `/review resume` to go on.")
SUPERSEDED = Verdict("action_required", "Not reviewed: the pull request has moved on")
CLOSED = Verdict("action_required", "Cancelled: the pull request was closed")


@dataclass(frozen=True)
class Skip:
    """Do nothing and say nothing."""

    reason: str


def decide(
    trigger: Trigger, request: ReviewRequest, pull: Pull, state: PullState, controls: Controls
) -> Skip | Verdict | None:
    """A verdict is published in place of a review. None means go ahead."""
    if pull.state != "open":
        return Skip("the pull request is closed")
    settled = state.is_settled(pull.version)
    if settled and (state.job == trigger.id or not (request.by or _reconsiders(trigger, state))):
        return Skip("this version has its verdict")
    if trigger.received_at < controls.stopped_at:
        if settled and not state.waiting:
            return Skip("it was cancelled")
        return PAUSED if controls.paused else CANCELLED
    if controls.paused and not request.by:
        return PAUSED
    return None


def _reconsiders(trigger: Trigger, state: PullState) -> bool:
    """Whether an automatic trigger has something to add to this version's verdict."""
    if trigger.kind == "labeled":
        return is_held_back(state)
    if trigger.kind == "pushed":  # a narrowed review may have reached this push first
        return bool(state.request.paths and not state.halt)
    return state.waiting


def is_held_back(state: PullState) -> bool:
    """Whether a label that excludes the pull request would spare anything."""
    return bool(state.halt or (state.report and state.report.status in ("needs_confirmation", "incomplete")))


def decide_by_rules(pull: Pull, auto: AutoReview) -> Skip | Verdict | None:
    """For reviews that nobody asked for. Only a deliberate rule may pass the check unread."""
    if pull.draft and not auto.drafts:
        return Skip("the pull request is a draft")
    labels = {label.name.casefold() for label in pull.labels}
    exclusions = {
        "ignore_authors": _plain(pull.author) in map(_plain, auto.ignore_authors),
        "ignore_labels": any(label.casefold() in labels for label in auto.ignore_labels),
        "labels": auto.labels and not any(label.casefold() in labels for label in auto.labels),
        "base_branches": auto.base_branches
        and not any(fnmatchcase(pull.base.ref, g) for g in auto.base_branches),
        "enabled": not auto.enabled,
    }
    if rule := next((name for name, applies in exclusions.items() if applies), None):
        return Verdict(
            "skipped", f"Skipped by the rule auto_review.{rule}", "Comment `/review` to review it anyway."
        )
    return None


def _plain(login: str) -> str:
    return login.casefold().removeprefix("@").removesuffix("[bot]")


def verdict_of(state: PullState, *, checks_only: bool) -> Verdict:
    """The check speaks for the whole pull request, and never passes on code that nobody read."""
    if state.halt or not state.report:
        return state.halt or Verdict("action_required", "Not reviewed")
    report, findings = state.report, state.report.findings
    defects = count(sum(finding.is_defect for finding in findings), "open defect")
    if state.warning:
        return state.warning
    if report.status == "needs_confirmation":
        return Verdict("action_required", "Not reviewed: a large change, awaiting confirmation")
    if unread := report.files_with_outcome("not_reviewed", "excluded"):
        return Verdict("action_required", f"Incomplete: {count(len(unread), 'file')} not reviewed, {defects}")
    if report.files_with_outcome("checked") and not checks_only:
        return Verdict("action_required", f"No model is set, so only model-free checks ran: {defects}")
    if report.fails(state.fail_on):
        return Verdict(
            "failure", f"{count(len(findings), 'open finding')}; this repository fails on {state.fail_on}"
        )
    if checks_only:
        return Verdict("neutral", f"Model-free checks only: {defects}")
    if any(finding.is_defect for finding in findings):
        return Verdict("neutral", defects)
    if _all_ignored(report):
        return Verdict("skipped", "Skipped by the rule ignore")
    return Verdict(
        "success", "No defects found" if report.files_with_outcome("reviewed") else "No code to review"
    )


def _all_ignored(report: Report) -> bool:
    return not report.files_with_outcome("reviewed") and any(file.reason == IGNORED for file in report.files)
