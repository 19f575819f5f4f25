"""The status comment: one for each pull request, edited in place. The check repeats its text."""

from collections import Counter, defaultdict

from handlers.github.client import GitHubRefused
from handlers.github.markers import Marker
from handlers.posts import markdown
from handlers.posts.threads import headline
from handlers.pull.job import Job
from handlers.pull.state import PullState, Verdict
from reviewers.base.text import count, format_tokens_and_cost
from reviewers.findings.finding import Finding
from reviewers.review.recording import Recorder
from reviewers.review.report import Estimate, FileOutcome, Report

STATUS_MARKER = Marker("status", "pull")
# Together these stay below GitHub's 65,535 bytes.
_DEFECT_BYTES, _LIST_BYTES = 26_000, 8000
_NAMES_BYTES = 5000  # of a list of files


async def show_status(job: Job, text: str) -> None:
    text += job.services.states.comment_footer(job.state)
    state, body = job.state, STATUS_MARKER.above(text)
    if state.status_comment:
        try:
            return await job.api.edit_comment(state.status_comment, body, inline=False)
        except GitHubRefused as refusal:
            if refusal.status != 404:  # somebody deleted it
                raise
    comment = await job.api.comment_once(STATUS_MARKER, text)
    state.status_comment = comment.id
    if comment.body != body:
        await job.api.edit_comment(comment.id, body, inline=False)
    return None


async def show_progress(job: Job, recorder: Recorder) -> None:
    usage = recorder.run.usage
    await show_status(
        job,
        f"### Linepin: reviewing\n\n{recorder.units_done} of {count(recorder.units, 'unit')} done, "
        f"{format_tokens_and_cost(usage.tokens, usage.cost)} so far. Comment `/review cancel` to stop.",
    )


def status_text(state: PullState, verdict: Verdict) -> str:
    report, parts = state.report, [f"### Linepin: {markdown.inline(verdict.title)}", verdict.detail]
    if report and state.halt:
        parts.append(_findings(state, report))
    elif report and report.status == "needs_confirmation":
        parts += [_gate(report.estimate), _findings(state, report)]
    elif report:
        parts += [
            markdown.inline(report.summary),
            _findings(state, report),
            _files(report),
            _footer(state, report),
        ]
    return "\n\n".join(filter(None, parts))


def _gate(quote: Estimate) -> str:
    size = quote.size
    cost = (
        f"The estimate is {format_tokens_and_cost(quote.estimated_tokens, quote.estimated_cost)}, "
        f"and the review stops at a ceiling of {count(quote.ceiling, 'token')}."
        if quote.ceiling
        else "No model is set, so the estimate and the ceiling are 0 tokens ($0)."
    )
    return (
        f"There is more to read than the gate allows: {', '.join(quote.exceeded)}.\n\n"
        f"Still to review: {count(size.files, 'file')}, {count(size.lines, 'changed line')}, "
        f"{size.bytes / 1024:,.0f} KiB, {count(size.commits, 'commit')}. {cost}\n\n"
        f"To go ahead, someone with write permission comments:\n\n```\n/review confirm {quote.token}\n```\n\n"
        "Or review a part with `/review PATH...`."
    )


def _findings(state: PullState, report: Report) -> str:
    defects = [finding for finding in report.findings if finding.is_defect]
    threaded = [_in_brief(f) for f in defects if f.id in state.threads]
    unpinned = [f for f in defects if f.id not in state.threads]
    optional = [f for f in report.findings if not f.is_defect]
    parts = [
        markdown.bullets(threaded, _LIST_BYTES),
        unpinned and f"**Defects without an inline comment**\n\n{_listed(unpinned, _DEFECT_BYTES)}",
        optional and markdown.folded(count(len(optional), "optional remark"), _listed(optional, _LIST_BYTES)),
    ]
    return "\n\n".join(part for part in parts if part)


def _listed(findings: list[Finding], limit_bytes: int) -> str:
    """Naming every finding comes first. The room that is left explains the gravest."""
    rows = [_in_brief(finding) for finding in findings]
    room = limit_bytes - sum(map(markdown.bullet_bytes, rows))
    for index, full in enumerate(map(_in_full, findings)):
        room -= len(full.encode()) - len(rows[index].encode())
        if room < 0:
            break
        rows[index] = full
    return markdown.bullets(rows, limit_bytes)


def _in_brief(finding: Finding) -> str:
    removed = " (removed)" if finding.side == "LEFT" else ""
    return f"{markdown.path(f'{finding.path}:{finding.start_line}')}{removed} {headline(finding)}"


def _in_full(finding: Finding) -> str:
    rule = f" Rule: {markdown.path(finding.rule)}" if finding.rule else ""
    return " — ".join(filter(None, [_in_brief(finding), markdown.inline(finding.body) + rule]))


def _files(report: Report) -> str:
    unread, skipped = (
        report.files_with_outcome("not_reviewed", "excluded"),
        report.files_with_outcome("skipped"),
    )
    parts = [
        unread and f"**Not reviewed**\n\n{_by_reason(unread)}\n\nComment `/review` to review these.",
        skipped and markdown.folded(f"{count(len(skipped), 'file')} skipped", _by_reason(skipped)),
    ]
    return "\n\n".join(part for part in parts if part)


def _by_reason(files: list[FileOutcome]) -> str:
    groups = defaultdict(list)
    for file in files:
        groups[file.reason].append(markdown.path(file.path))
    # No reason's names may crowd out another reason.
    rows, share = [], _NAMES_BYTES // max(len(groups), 3)
    for reason, names in groups.items():
        rows.append(f"{markdown.inline(reason)}: {', '.join(markdown.first_that_fit(names, share))}")
    return markdown.bullets(rows, _LIST_BYTES)


def _footer(state: PullState, report: Report) -> str:
    usage, quote = report.usage, report.estimate
    closed = Counter(f.state for f in report.history.findings if f.state != "open" and f.is_defect)
    read = len(report.files_with_outcome("reviewed", "checked"))
    verb = "checked" if report.status == "checks_only" else "reviewed"
    facts = [f"{state.head[:7]}: {read:,} of {count(len(report.files), 'file')} {verb}"]
    facts += [f"{number} {name}" for name, number in closed.items()]
    if report.status == "checks_only":
        facts.append("no model read this code; only the model-free checks ran, at no cost")
    else:
        estimate = format_tokens_and_cost(quote.estimated_tokens, quote.estimated_cost)
        facts.append(f"cost {format_tokens_and_cost(usage.tokens, usage.cost)}, estimated {estimate}")
        facts += map(markdown.code, usage.models)
    return f"<sub>{' · '.join(facts)}</sub>"
