"""How a cross-file breakage is told: on the changed line that causes it, naming each place that it breaks."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reviewers.base.text import printable
from reviewers.change.change import Change
from reviewers.checks.results import CheckResult, Hint, proved
from reviewers.findings.finding import Finding
from reviewers.git.diff import Side

_MAX_NAMED = 20


class Cause(NamedTuple):
    path: str
    line: int  # the finding goes on the changed line nearest this one
    side: Side
    title: str
    advice: str


class BrokenUse(NamedTuple):
    path: str
    line: int
    sure: bool
    note: str = ""


class Reporter:
    def __init__(self, change: Change, check: str) -> None:
        self._change, self._check = change, check
        self._changed: dict[tuple[str, Side], list[int]] = {}

    def report(self, cause: Cause, sites: Sequence[BrokenUse]) -> Iterator[CheckResult]:
        if sure := [site for site in sites if site.sure]:
            yield self.finding(cause, "\n".join(["", "", *(f"- {place}" for place in _places(sure))]))
        elif sites:
            yield Hint(cause.path, f"Unconfirmed: {cause.title}. See {'; '.join(_places(sites[:5]))}.")

    def finding(self, cause: Cause, details: str = "") -> Finding:
        line, side = self._pin(cause)
        body = cause.advice + details
        return proved(self._change, self._check, cause.path, line, "high", cause.title, body, side=side)

    def _pin(self, cause: Cause) -> tuple[int, Side]:
        sides: tuple[Side, ...] = (cause.side, "LEFT", "RIGHT")
        for side in sides:
            if lines := self._changed_lines(cause.path, side):
                index = bisect_left(lines, cause.line)
                return min(
                    lines[max(index - 1, 0) : index + 1], key=lambda line: abs(line - cause.line)
                ), side
        return cause.line, "RIGHT"  # a pure rename changes no line

    def _changed_lines(self, path: str, side: Side) -> list[int]:
        if (path, side) not in self._changed:
            file = self._change.by_path[path]
            self._changed[path, side] = sorted(file.added_lines if side == "RIGHT" else file.removed_lines)
        return self._changed[path, side]


def _places(sites: Sequence[BrokenUse]) -> list[str]:
    places = [f"`{printable(path)}:{line}` {note}".rstrip() for path, line, _, note in sorted(set(sites))]
    more = len(places) - _MAX_NAMED
    return places[:_MAX_NAMED] + [f"and {more:,} more"] * (more > 0)
