from dataclasses import dataclass

from reviewers.change.change import Change
from reviewers.findings.finding import Finding, Severity
from reviewers.git.diff import Side


@dataclass(frozen=True)
class Hint:
    """A doubt that a check could not settle. It goes to the reviewer of `path`, never to people."""

    path: str
    text: str


@dataclass(frozen=True)
class Unchecked:
    """A check broke or ran out of time, so the file must not look clean. Another try may succeed."""

    path: str
    reason: str


CheckResult = Finding | Hint | Unchecked


def proved(
    change: Change,
    check: str,
    path: str,
    line: int,
    severity: Severity,
    title: str,
    body: str,
    *,
    end_line: int | None = None,
    side: Side = "RIGHT",
    category: str = "correctness",
) -> Finding:
    end = end_line or line
    code = "\n".join(change.lines(path, side)[line - 1 : end])
    return Finding(path, side, line, end, severity, title, body, f"check:{check}", code, category=category)
