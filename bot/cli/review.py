"""`linepin review`."""

import sys
from argparse import Namespace

from bot.cli import INCOMPLETE
from bot.cli.formats import as_json, as_sarif
from bot.cli.local import reviewed
from reviewers.base.errors import InputError
from reviewers.findings.finding import FailOn
from reviewers.review.report import Report

FINDINGS, NEEDS_CONFIRMATION = 1, 3


async def run(arguments: Namespace) -> int:
    if arguments.pr is not None:
        from bot.cli import pull  # GitHub's client is slow to import

        return await pull.run(arguments)
    if arguments.post:
        raise InputError("--post needs --pr")
    async with reviewed(arguments) as local:
        report, fail_on = local.report, local.prepared.effective.rules.fail_on
    return conclude(arguments, report, fail_on)


def conclude(arguments: Namespace, report: Report, rules_fail_on: FailOn) -> int:
    if report.status == "needs_confirmation" and arguments.confirm:
        print("linepin: that token is out of date or unknown", file=sys.stderr)
    show(report, arguments.format)
    return exit_status(report, arguments.fail_on or rules_fail_on)


def show(report: Report, form: str) -> None:
    if form == "text":
        from bot.cli.terminal import print_report  # rich is slow to import

        print_report(report)
    else:
        print(as_json(report) if form == "json" else as_sarif(report))


def exit_status(report: Report, fail_on: FailOn) -> int:
    if report.status == "needs_confirmation":
        return NEEDS_CONFIRMATION
    if report.status == "incomplete":
        return INCOMPLETE
    return FINDINGS if report.fails(fail_on) else 0
