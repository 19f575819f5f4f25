"""A report for a person."""

import re
from collections import defaultdict

from rich.console import Console
from rich.text import Text

from reviewers.base.text import count, priced, printable, shorten, split_lines
from reviewers.findings.finding import Finding
from reviewers.review.report import Report

_COLOURS = {"critical": "bold white on red", "high": "bold red", "medium": "bold yellow", "low": "cyan"}
_CODE_LINES, _NAMES = 12, 20
_WIDE_SPACES = re.compile("[\u00a0\u202f\u3000]")  # ordinary in French and Japanese prose


def print_report(report: Report) -> None:
    console = Console(highlight=False, markup=False, emoji=False, soft_wrap=True)
    with console.capture() as capture:  # on a closed pipe rich would exit with 1, which means findings
        (_print_gate if report.status == "needs_confirmation" else _print_review)(console, report)
    print(capture.get(), end="")


def _print_review(console: Console, report: Report) -> None:
    if report.summary:
        console.print(printable(report.summary), end="\n\n", soft_wrap=False)
    for finding in report.findings:
        _print_finding(console, finding)
    _print_unread(console, report)
    console.print(_conclusion(report), style="bold")
    if report.usage.calls:
        estimate = priced(report.quote.estimated_tokens, report.quote.estimated_cost)
        spent = f"{count(report.usage.calls, 'call')}, {priced(report.usage.tokens, report.usage.cost)}"
        console.print(
            printable(f"{spent} on {', '.join(report.usage.models)}; estimated {estimate}"), style="dim"
        )
    elif report.files_that_are("reviewed"):
        console.print("No model call: this code is as it was last read. --full reads it again.", style="dim")


def _print_gate(console: Console, report: Report) -> None:
    quote = report.quote
    console.print(f"Nothing was reviewed. The change is large: {', '.join(quote.exceeded)}.", style="bold")
    estimate = priced(quote.estimated_tokens, quote.estimated_cost)
    if quote.ceiling:
        console.print(f"Estimate: {estimate}. Ceiling: {count(quote.ceiling, 'token')}.")
    console.print(f"Name some paths, or run the same command with --confirm {quote.token}")


def _print_finding(console: Console, finding: Finding) -> None:
    severity = finding.severity + ("" if finding.verified else ", unverified")
    place = f"{printable(finding.path)}:{finding.start_line}" + (
        " (removed)" if finding.side == "LEFT" else ""
    )
    console.print(
        Text.assemble(
            (place, "underline"),
            " ",
            (f"[{severity}]", _COLOURS[finding.severity]),
            " ",
            (printable(finding.title), "bold"),
        )
    )
    for number, line in enumerate(split_lines(finding.code)[:_CODE_LINES], finding.start_line):
        console.print(f"{number:>6} │ {shorten(_shown(line), 200)}", style="dim")
    for line in split_lines(finding.suggestion or ""):
        console.print(f"{'+':>6} │ {_shown(line)}", style="green")
    body = "\n".join(map(_shown, split_lines(finding.body))) + (
        f"\nRule: {printable(finding.rule)}" if finding.rule else ""
    )
    for row in Text(body).wrap(console, console.width - 2):
        console.print(f"  {row.plain}".rstrip())
    console.print()


def _shown(line: str) -> str:
    """Escape sequences in reviewed code must not reach the terminal."""
    return printable(_WIDE_SPACES.sub(" ", line.rstrip().expandtabs(4)))


def _print_unread(console: Console, report: Report) -> None:
    groups = defaultdict(list)
    for file in report.files_that_are("skipped", "not_reviewed"):
        groups[file.outcome, file.reason].append(file.path)
    for (outcome, reason), paths in groups.items():
        names = ", ".join(paths[:_NAMES]) + (
            f" and {len(paths) - _NAMES:,} more" if len(paths) > _NAMES else ""
        )
        label, style = ("Skipped", "dim") if outcome == "skipped" else ("Not reviewed", "red")
        console.print(printable(f"{label} ({reason}): {names}"), style=style)


def _conclusion(report: Report) -> str:
    defects = sum(finding.is_defect for finding in report.findings)
    found = f"{count(defects, 'defect')}, {count(len(report.findings) - defects, 'optional remark')}"
    if not report.files:
        return "Nothing to review: there is no change."
    if report.status == "checks_only":
        return f"{found}.\nNo model read this code: only the model-free checks ran. LINEPIN_MODEL sets one."
    reviewed = f"{len(report.files_that_are('reviewed')):,} of {count(len(report.files), 'file')} reviewed"
    if excluded := len(report.files_that_are("excluded")):
        reviewed += f" ({excluded:,} outside the paths given)"
    return f"{'Incomplete' if report.status == 'incomplete' else 'Complete'}: {reviewed}, {found}."
