"""From what a scan finds in whole files to what the change introduced, pinned to a changed line."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from reviewers.base.secrets import mask
from reviewers.base.text import printable, shorten, squeeze
from reviewers.change.change import Change
from reviewers.checks.results import CheckResult, Hint, Unchecked, proved
from reviewers.checks.sources import FileVersion, sources_after, sources_before
from reviewers.findings.finding import SEVERITIES, Severity
from reviewers.git.diff import FileDiff, Row

_MOST_IN_A_FILE = 10
_SUREST_FIRST = (*SEVERITIES, None)


@dataclass(frozen=True)
class Problem:
    source: FileVersion
    line: int
    severity: Severity | None  # None is a doubt
    title: str  # identifies the problem across versions, so it holds no line number
    body: str
    involves: Sequence[int] = ()  # other lines whose addition may have caused it
    cause: str | None = None  # a pattern for a changed line that may have caused it from afar
    category: str = "correctness"

    @cached_property
    def code(self) -> str:
        return squeeze(self.source.line(self.line))


ANY_LINE = ""
Scanned = Problem | Hint | Unchecked
Scan = Callable[[Sequence[FileVersion]], Iterable[Scanned]]


def unreadable(source: FileVersion, reader: str, why: str) -> Hint:
    """No rerun would help, so failing the review would block it for good. The reviewer stands in."""
    return Hint(source.path, f"Not checked by {reader}: {why}. Look for what it would have found.")


def introduced(
    change: Change, check: str, wanted: Callable[[FileVersion], bool], scan: Scan
) -> Iterator[CheckResult]:
    """Scan the wanted files, and their old versions only where there is something to compare."""
    after, gaps = _scanned(scan, filter(wanted, sources_after(change)))
    yield from gaps
    if not after:
        return
    before, gaps = _scanned(scan, filter(wanted, sources_before(change, _origins(change, after))))
    yield from (gap for gap in gaps if isinstance(gap, Unchecked))
    maybe_old = {gap.path for gap in gaps}
    by_path = defaultdict(list)
    for problem in _new(change, before, after):
        path = problem.source.path
        by_path[path].append(replace(problem, severity=None) if path in maybe_old else problem)
    for problems in by_path.values():
        yield from (_result(change, check, problem) for problem in _condensed(problems))


def _scanned(scan: Scan, sources: Iterable[FileVersion]) -> tuple[list[Problem], list[Hint | Unchecked]]:
    found = list(scan(list(sources)))
    return [p for p in found if isinstance(p, Problem)], [g for g in found if not isinstance(g, Problem)]


def _origins(change: Change, problems: list[Problem]) -> Iterator[FileDiff]:
    """The files that have a problem now, or that lost a line which has one elsewhere."""
    paths, lines = {p.source.path for p in problems}, {p.code for p in problems}
    for file in change.files:
        if file.path in paths or any(squeeze(row.text) in lines for row in file.rows("-")):
            yield file


def _new(change: Change, before: list[Problem], after: list[Problem]) -> list[Problem]:
    """Each old problem excuses one of the present ones: left alone, moved, or on an edited line."""
    added = {path: change.by_path[path].added_lines for path in {p.source.path for p in after}}
    after = sorted(after, key=lambda p: p.line in added[p.source.path])
    likenesses: tuple[Callable[[Problem], Hashable], ...] = (
        lambda p: (p.title, p.source.path, p.code),
        lambda p: (p.title, p.code),
        lambda p: (p.title, p.source.path),
    )
    for key in likenesses:
        before, after = _unmatched(before, after, key), _unmatched(after, before, key)
    return after


def _unmatched(
    these: list[Problem], those: list[Problem], key: Callable[[Problem], Hashable]
) -> list[Problem]:
    spare = Counter(map(key, those))
    left = []
    for problem in these:
        spare[key(problem)] -= 1
        if spare[key(problem)] < 0:
            left.append(problem)
    return left


def _condensed(problems: list[Problem]) -> Iterator[Problem]:
    """One file's worst problems, with the repeats of each folded into the first."""
    by_title = defaultdict(list)
    for problem in sorted(problems, key=lambda p: (_SUREST_FIRST.index(p.severity), p.line)):
        by_title[problem.title].append(problem)
    for first, *repeats in list(by_title.values())[:_MOST_IN_A_FILE]:
        lines = ", ".join(map(str, sorted({p.line for p in repeats} - {first.line})))
        yield replace(first, body=f"{first.body} Also on line {lines}.") if lines else first


def _result(change: Change, check: str, problem: Problem) -> CheckResult:
    path = problem.source.path
    title, body = _fit_to_show(problem.title, 120), _fit_to_show(problem.body, 500)
    row = _culprit(change.by_path[path], problem)
    on_purpose = problem.source.is_fixture and problem.category != "security"
    if not row or not problem.severity or on_purpose:
        return Hint(path, f"Line {problem.line}: {title}. {body}")
    if row.new != problem.line:
        body = f"On line {problem.line}: {body}"
    line = row.new or row.old or 1
    return proved(
        change,
        check,
        path,
        line,
        problem.severity,
        title,
        body,
        side="RIGHT" if row.new else "LEFT",
        category=problem.category,
    )


def _fit_to_show(text: str, limit: int) -> str:
    return shorten(printable(mask(text)), limit)


def _culprit(file: FileDiff, problem: Problem) -> Row | None:
    """The changed row to blame: one of the problem's own, or else the nearest possible cause."""
    added = {row.new: row for row in file.rows("+")}
    if own := next((added[line] for line in (problem.line, *problem.involves) if line in added), None):
        return own
    if problem.cause is None:
        return None
    causes = (pair for pair in _placed(file) if re.search(problem.cause, pair[1].text))
    nearest = min(causes, key=lambda pair: (abs(pair[0] - problem.line), pair[1].kind == "-"), default=None)
    return nearest[1] if nearest else None


def _placed(file: FileDiff) -> Iterator[tuple[int, Row]]:
    """Changed rows with their place in the new file; a removed row takes that of the row above it."""
    place = 0
    for row in file.rows():
        place = row.new or place
        if row.kind != " ":
            yield place, row
