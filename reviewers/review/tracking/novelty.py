"""Which changed lines are new since a pull request's last review. Lines are known by their digests."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import pairwise

from reviewers.base.digest import digest
from reviewers.base.text import remove_whitespace
from reviewers.change.change import Change
from reviewers.findings.finding import Candidate
from reviewers.git.diff import FileDiff, Row


class Novelty:
    """Compares a change with `seen`, the digests of the lines that earlier reviews read."""

    def __init__(self, change: Change, seen: Mapping[str, int]) -> None:
        self._change = change
        self._seen = Counter(seen)
        self._line_keys = _count_line_keys(change.files)

    @property
    def is_all_seen(self) -> bool:
        """Whether the diff is the one that was last reviewed."""
        return self._line_keys == self._seen

    def seen_after(self, unread: Collection[str]) -> dict[str, int]:
        """The `seen` for the next review, given the paths that this one left unread."""
        seen = _count_line_keys(file for file in self._change.files if file.path not in unread)
        return dict(seen | self._seen if unread else seen)

    def was_added(self, code: str) -> bool:
        """Whether the last review saw any of these lines as an added one."""
        return any(_line_key("+", line) in self._seen for line in code.split("\n") if line.strip())

    def is_on_old_code(self, candidate: Candidate) -> bool:
        """Whether its file was read before, and its lines have not changed since."""
        return candidate.path in self._paths_read_before and not self.is_on_new_code(candidate)

    def is_on_new_code(self, candidate: Candidate) -> bool:
        """Whether its lines have changed since an earlier review."""
        file = self._change.by_path.get(candidate.path)
        if not file or not self._seen:
            return False
        for hunk in file.hunks:
            for index, row in enumerate(hunk):
                if (row.number(candidate.side) or 0) not in candidate.lines:
                    continue
                if self._is_new(row) or (index > 0 and self._follows_a_removal(hunk[index - 1], row)):
                    return True
        return False

    @cached_property
    def _paths_read_before(self) -> set[str]:
        if not self._seen:
            return set()
        return {
            file.path
            for file in self._change.files
            if any(_line_key(row.kind, row.text) in self._seen for row in file.rows("+-"))
        }

    def _is_new(self, row: Row) -> bool:
        key = _line_key(row.kind, row.text)
        return self._line_keys[key] > self._seen[key]

    def _follows_a_removal(self, before: Row, row: Row) -> bool:
        """Whether code just above this row went since the last review.

        A removed guard shows only in the line after it, which is itself old.
        """
        if self._is_new(before):
            return before.kind == "-"
        pair = _pair_key(before, row)
        return pair in self._line_keys and pair not in self._seen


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
