"""Following findings from one review of a pull request to the next."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import count, pairwise, product

from reviewers.base.digest import digest
from reviewers.base.text import squeeze
from reviewers.change.change import Change
from reviewers.findings.finding import Dropped, Finding
from reviewers.findings.relocate import relocate_all
from reviewers.git.diff import FileDiff, Row
from reviewers.review.report import History

_SAME_CODE = 0.6
_TELLING_LINE = 15  # characters; shorter lines are alike by chance


class Tracker:
    """A finding's identity rests on the code that it is about: neither on its line nor its wording."""

    def __init__(self, history: History, change: Change) -> None:
        self._history, self._change = history, change
        self._lines = _keys_in(change.files)
        placed = zip(history.findings, relocate_all(history.findings, change), strict=True)
        self._present = {
            f.id: moved
            for f, moved in placed
            if moved and (moved.above == f.above or not self._is_old_copy(moved))
        }

    @property
    def standing(self) -> list[Finding]:
        """What reviewers must not repeat. A finding whose code changed is left to be found afresh."""
        return [f for f in self._present.values() if f.from_model and f.state != "fixed"]

    def merge(
        self, found: Sequence[Finding], ruled_fixed: Collection[str], unread: Collection[str]
    ) -> tuple[History, list[Dropped]]:
        """The next history, and the findings held back as repeats or as too late and too minor."""
        unmatched = {f.id: self._present.get(f.id, f) for f in self._history.findings}
        merged: dict[str, Finding] = {}
        dropped = []
        for finding in sorted(found, key=lambda f: (not f.id, f.rank)):
            twins = [known for known in unmatched.values() if self._is_same(finding, known)]
            if twins:
                twin = max(twins, key=lambda k: (k.id == finding.id, _likeness(k.title, finding.title)))
                merged[twin.id] = self._updated(unmatched.pop(twin.id), finding)
            elif any(self._is_same(finding, self._present[id]) for id in merged if id in self._present):
                dropped.append(Dropped(finding, "already reported"))
            elif self._is_late_and_minor(finding):
                dropped.append(Dropped(finding, "a minor remark on code that was reviewed before"))
            else:
                new_id = next(id for id in _ids(finding) if id not in merged and id not in unmatched)
                merged[new_id] = replace(finding, id=new_id)
        for known in unmatched.values():
            fixed = known.state == "open" and self._is_fixed(known, ruled_fixed, unread)
            merged[known.id] = replace(known, state="fixed") if fixed else known
        read = _keys_in(file for file in self._change.files if file.path not in unread)
        seen = read | Counter(self._history.seen) if unread else read
        return History(tuple(merged.values()), dict(seen), self._change.commits), dropped

    def _is_old_copy(self, moved: Finding) -> bool:
        """Whether its added code is gone, and what was found is the same text that always stood elsewhere."""
        keys = (_key("+", line) for line in moved.code.split("\n"))
        if moved.side == "LEFT" or all(self._lines[key] >= self._history.seen.get(key, 0) for key in keys):
            return False
        file = self._change.by_path.get(moved.path)
        return not file or file.added_lines.isdisjoint(range(moved.start_line, moved.line + 1))

    def _is_same(self, finding: Finding, known: Finding) -> bool:
        if finding.id or finding.origin != known.origin:
            return finding.id == known.id
        if known.id in self._present:
            widened = (finding.start_line, finding.line) != (known.start_line, known.line)
            if not finding.from_model:
                return finding.overlaps(known) and finding.title == known.title
            # The verifier was shown the old finding, and let this one on new lines pass.
            distinct = widened and finding.verified and self._history.seen and self._on_new_code(finding)
            return finding.overlaps(known) and not distinct
        same_title = finding.title == known.title
        if known.state == "fixed":  # nobody watches that thread, so only the same defect may reopen it
            return known.path == finding.path and same_title and _is_alike(known.code, finding.code)
        same_file = known.path == finding.path or known.path not in self._change.by_path
        return same_file and (same_title or (finding.from_model and _is_alike(known.code, finding.code)))

    def _updated(self, known: Finding, finding: Finding) -> Finding:
        unchanged = known.id in self._present and known.state != "fixed"
        graver = known.state == "open" and not known.is_defect and finding.at_least("high")
        if unchanged and not graver and (known.from_model or known.state != "open"):
            return known
        # A finding in a withheld file has no code by which to tell that it changed.
        state = known.state if not known.code and known.state != "fixed" else "open"
        return replace(finding, id=known.id, state=state)

    def _is_fixed(self, known: Finding, ruled_fixed: Collection[str], unread: Collection[str]) -> bool:
        file = self._change.by_path.get(known.owner)
        if known.owner in unread or (file and not file.in_scope):
            return False
        return not known.from_model or known.id in ruled_fixed or known.id not in self._present or not file

    def _is_late_and_minor(self, finding: Finding) -> bool:
        minor = finding.from_model and not finding.at_least("high") and not finding.cause
        return minor and finding.path in self._read_before and not self._on_new_code(finding)

    @cached_property
    def _read_before(self) -> set[str]:
        seen = self._history.seen
        files = self._change.files if seen else ()
        return {file.path for file in files if any(_key(r.kind, r.text) in seen for r in file.rows("+-"))}

    def _on_new_code(self, finding: Finding) -> bool:
        file = self._change.by_path.get(finding.path)
        return any(
            self._is_new(row) or (before and self._follows_a_removal(before, row))
            for hunk in (file.hunks if file else ())
            for before, row in pairwise((None, *hunk))
            if row and finding.start_line <= (row.number(finding.side) or 0) <= finding.line
        )

    def _is_new(self, row: Row) -> bool:
        key = _key(row.kind, row.text)
        return self._lines[key] > self._history.seen.get(key, 0)

    def _follows_a_removal(self, before: Row, row: Row) -> bool:
        """A removed guard shows only in the line after it, which is old."""
        if self._is_new(before):
            return before.kind == "-"
        seam = _seam(before, row)
        return seam in self._lines and seam not in self._history.seen


def _keys_in(files: Iterable[FileDiff]) -> Counter[str]:
    """The changed lines, and how they join their neighbours."""
    keys = Counter[str]()
    for hunk in (hunk for file in files for hunk in file.hunks):
        keys.update(_key(row.kind, row.text) for row in hunk if row.kind != " ")
        keys.update(_seam(*pair) for pair in pairwise(hunk) if pair[0].kind + pair[1].kind != "  ")
    return keys


def _key(kind: str, text: str) -> str:
    return digest(kind, squeeze(text))[:10]


def _seam(before: Row, row: Row) -> str:
    return _key("seam", before.text + row.text)


def _is_alike(first: str, second: str) -> bool:
    """Models quote one defect as a line today and as a block tomorrow."""

    def forms(code: str) -> list[str]:
        lines = (squeeze(line) for line in code.split("\n")[:10])
        return [line for line in lines if len(line) >= _TELLING_LINE]

    pairs = [
        *product([squeeze(first)], [squeeze(second), *forms(second)]),
        *product(forms(first), [squeeze(second)]),
    ]
    return any(_likeness(*pair) >= _SAME_CODE for pair in pairs)


def _likeness(first: str, second: str) -> float:
    return SequenceMatcher(None, first[:500], second[:500], autojunk=False).ratio()


def _ids(finding: Finding) -> Iterator[str]:
    return (digest(finding.origin, finding.path, squeeze(finding.code), n)[:10] for n in count())
