"""The correctness and security rules of ruff, shellcheck and zizmor."""

from collections.abc import Iterator

from reviewers.change.change import Change
from reviewers.checks.lint import ruff, shellcheck, zizmor
from reviewers.checks.problems import introduced
from reviewers.checks.results import CheckResult


def check(change: Change) -> Iterator[CheckResult]:
    for linter in (ruff.linter(change), shellcheck.LINTER, zizmor.LINTER):
        yield from introduced(change, linter.program, linter.wants, linter.scan)
