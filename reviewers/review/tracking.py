"""Following findings from one review of a pull request to the next."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import count, pairwise, product

from reviewers.base.digest import digest
from reviewers.base.text import remove_whitespace
from reviewers.change.change import Change
from reviewers.findings.finding import Dropped, Finding
from reviewers.findings.relocate import relocate_all
from reviewers.git.diff import FileDiff, Row
from reviewers.review.report import History

_MIN_SIMILARITY = 0.6
_MIN_DISTINCTIVE_LINE = 15  # characters; shorter lines are alike by chance


class Tracker:
    """Matches a review's findings with the earlier ones, and decides which of those are fixed.

    A finding's identity rests on the code that it is about: neither on its line nor its wording.
    """

    def __init__(self, history: History, change: Change) -> None:
        self._history = history
        self._change = change
        self._line_keys = _count_line_keys(change.files)
        self._present: dict[str, Finding] = {}  # by id, the earlier findings whose code is still there
        for finding, moved in zip(history.findings, relocate_all(history.findings, change), strict=True):
            if moved and (moved.above == finding.above or not self._is_old_copy(moved)):
                self._present[finding.id] = moved

    @property
    def already_reported(self) -> list[Finding]:
        """What reviewers must not repeat. A finding whose code changed is left to be found afresh."""
        return [known for known in self._present.values() if known.from_model and known.state != "fixed"]

    def merge(
        self, found: Sequence[Finding], ruled_fixed: Collection[str], unread: Collection[str]
    ) -> tuple[History, list[Dropped]]:
        """Return the next history, and the findings held back as repeats or as too late and too minor."""
        unmatched = {known.id: self._present.get(known.id, known) for known in self._history.findings}
        merged: dict[str, Finding] = {}
        dropped = []
        for finding in sorted(found, key=lambda finding: (not finding.id, finding.sort_key)):
            if match := self._best_match(finding, unmatched.values()):
                merged[match.id] = self._update(unmatched.pop(match.id), finding)
            elif any(self._is_same(finding, self._present[id]) for id in merged if id in self._present):
                dropped.append(Dropped(finding, "already reported"))
            elif self._is_late_and_minor(finding):
                dropped.append(Dropped(finding, "a minor remark on code that was reviewed before"))
            else:
                new_id = next(id for id in _possible_ids(finding) if id not in merged and id not in unmatched)
                merged[new_id] = replace(finding, id=new_id)
        for known in unmatched.values():
            is_fixed = known.state == "open" and self._is_fixed(known, ruled_fixed, unread)
            merged[known.id] = replace(known, state="fixed") if is_fixed else known

        seen = _count_line_keys(file for file in self._change.files if file.path not in unread)
        if unread:
            seen |= Counter(self._history.seen)
        return History(tuple(merged.values()), dict(seen), self._change.commits), dropped

    def _is_old_copy(self, moved: Finding) -> bool:
        """Whether its added code is gone, and what was found is the same text that always stood elsewhere."""
        keys = (_line_key("+", line) for line in moved.code.split("\n"))
        if moved.side == "LEFT" or all(
            self._line_keys[key] >= self._history.seen.get(key, 0) for key in keys
        ):
            return False
        file = self._change.by_path.get(moved.path)
        return not file or file.added_lines.isdisjoint(range(moved.start_line, moved.line + 1))

    def _best_match(self, finding: Finding, earlier: Iterable[Finding]) -> Finding | None:
        def closeness(known: Finding) -> tuple[bool, float]:
            return known.id == finding.id, _similarity(known.title, finding.title)

        matches = [known for known in earlier if self._is_same(finding, known)]
        return max(matches, key=closeness, default=None)

    def _is_same(self, finding: Finding, known: Finding) -> bool:
        if finding.id or finding.origin != known.origin:
            return finding.id == known.id
        same_title = finding.title == known.title
        if known.id in self._present:
            if not finding.from_model:
                return finding.overlaps(known) and same_title
            # The verifier was shown the old finding, and let this one on new lines pass.
            widened = (finding.start_line, finding.line) != (known.start_line, known.line)
            distinct = widened and finding.verified and self._history.seen and self._is_on_new_code(finding)
            return finding.overlaps(known) and not distinct
        if known.state == "fixed":  # nobody watches that thread, so only the same defect may reopen it
            return known.path == finding.path and same_title and _is_alike(known.code, finding.code)
        same_file = known.path == finding.path or known.path not in self._change.by_path
        return same_file and (same_title or (finding.from_model and _is_alike(known.code, finding.code)))

    def _update(self, known: Finding, finding: Finding) -> Finding:
        """What an earlier finding becomes when it is found again."""
        unchanged = known.id in self._present and known.state != "fixed"
        more_severe = known.state == "open" and not known.is_defect and finding.at_least("high")
        if unchanged and not more_severe and (known.from_model or known.state != "open"):
            return known
        # A finding in a withheld file has no code by which to tell that it changed.
        state = known.state if not known.code and known.state != "fixed" else "open"
        return replace(finding, id=known.id, state=state)

    def _is_fixed(self, known: Finding, ruled_fixed: Collection[str], unread: Collection[str]) -> bool:
        file = self._change.by_path.get(known.reviewed_path)
        if known.reviewed_path in unread or (file and not file.in_scope):
            return False
        return not known.from_model or known.id in ruled_fixed or known.id not in self._present or not file

    def _is_late_and_minor(self, finding: Finding) -> bool:
        minor = finding.from_model and not finding.at_least("high") and not finding.cause
        return minor and finding.path in self._paths_read_before and not self._is_on_new_code(finding)

    @cached_property
    def _paths_read_before(self) -> set[str]:
        seen = self._history.seen
        if not seen:
            return set()
        return {
            file.path
            for file in self._change.files
            if any(_line_key(row.kind, row.text) in seen for row in file.rows("+-"))
        }

    def _is_on_new_code(self, finding: Finding) -> bool:
        file = self._change.by_path.get(finding.path)
        if not file:
            return False
        lines = range(finding.start_line, finding.line + 1)
        for hunk in file.hunks:
            for index, row in enumerate(hunk):
                if (row.number(finding.side) or 0) not in lines:
                    continue
                if self._is_new(row) or (index > 0 and self._follows_a_removal(hunk[index - 1], row)):
                    return True
        return False

    def _is_new(self, row: Row) -> bool:
        key = _line_key(row.kind, row.text)
        return self._line_keys[key] > self._history.seen.get(key, 0)

    def _follows_a_removal(self, before: Row, row: Row) -> bool:
        """Whether code just above this row went since the last review.

        A removed guard shows only in the line after it, which is itself old.
        """
        if self._is_new(before):
            return before.kind == "-"
        pair = _pair_key(before, row)
        return pair in self._line_keys and pair not in self._history.seen


def _count_line_keys(files: Iterable[FileDiff]) -> Counter[str]:
    """Count the keys of the changed lines, and of each changed line with each of its neighbours."""
    keys = Counter[str]()
    for file in files:
        for hunk in file.hunks:
            keys.update(_line_key(row.kind, row.text) for row in hunk if row.kind != " ")
            keys.update(
                _pair_key(before, row)
                for before, row in pairwise(hunk)
                if before.kind != " " or row.kind != " "
            )
    return keys


def _line_key(kind: str, text: str) -> str:
    return digest(kind, remove_whitespace(text))[:10]


def _pair_key(before: Row, row: Row) -> str:
    return _line_key("seam", before.text + row.text)  # the word is part of stored digests


def _is_alike(first: str, second: str) -> bool:
    """Whether two quotes of code resemble each other, or one resembles a line of the other.

    Models quote one defect as a line today and as a block tomorrow.
    """
    pairs = [
        (remove_whitespace(first), remove_whitespace(second)),
        *product([remove_whitespace(first)], _distinctive_lines(second)),
        *product(_distinctive_lines(first), [remove_whitespace(second)]),
    ]
    return any(_similarity(*pair) >= _MIN_SIMILARITY for pair in pairs)


def _distinctive_lines(code: str) -> list[str]:
    lines = (remove_whitespace(line) for line in code.split("\n")[:10])
    return [line for line in lines if len(line) >= _MIN_DISTINCTIVE_LINE]


def _similarity(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:500], second[:500], autojunk=False).ratio()


def _possible_ids(finding: Finding) -> Iterator[str]:
    return (digest(finding.origin, finding.path, remove_whitespace(finding.code), n)[:10] for n in count())
