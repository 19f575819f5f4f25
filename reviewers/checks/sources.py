"""The versions of changed files that checks read."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from reviewers.base.filetypes import is_test
from reviewers.base.text import split_lines
from reviewers.change.change import Change
from reviewers.git.diff import FileDiff
from reviewers.git.snapshot import SYMLINK, Snapshot

_LARGEST_PARSED = 2_000_000
_LONGEST_READ = 500
_FIXTURE_FOLDER = re.compile(
    r"(^|/)(([^/]*[-_])?(fixtures?|snapshots?|cassettes)_*|test[-_]?(data|cases|files|resources)|corpus)/"
    r"|tests?/resources/|resources/test(s|ing)?/",
    re.IGNORECASE,
)
_BROKEN_NAME = re.compile(r"invalid|malformed|broken|corrupt|[/_-](bad|data|cases|samples|resources)[/_.-]")


@dataclass(frozen=True)
class FileVersion:
    snapshot: Snapshot
    stored_path: str
    path: str  # its name after the change, in both versions

    @cached_property
    def text(self) -> str:
        """Secrets and all: for parsing, never for showing."""
        return (self.snapshot.raw(self.stored_path) or b"").decode("utf-8-sig", "replace")

    @cached_property
    def lines(self) -> list[str]:
        return split_lines(self.text)

    def line(self, number: int) -> str:
        """The start of a line: a minified file may have thousands of problems on one."""
        return self.lines[number - 1][:_LONGEST_READ] if number <= len(self.lines) else ""

    @property
    def is_fixture(self) -> bool:
        """Whether this is input for a test, which may be broken on purpose."""
        return bool(
            _FIXTURE_FOLDER.search(self.path) or (is_test(self.path) and _BROKEN_NAME.search(self.path))
        )

    @property
    def obstacle(self) -> str | None:
        """Why no parser should be given this file."""
        if len(self.text) > _LARGEST_PARSED:
            return f"it is larger than {_LARGEST_PARSED // 1_000_000} MB"
        return "it is not UTF-8 text" if "\0" in self.text else None


def sources_after(change: Change) -> Iterator[FileVersion]:
    return _regular(FileVersion(change.head, file.path, file.path) for file in change.reviewable)


def sources_before(change: Change, files: Iterable[FileDiff]) -> Iterator[FileVersion]:
    return _regular(FileVersion(change.base, file.old_path, file.path) for file in files)


def _regular(sources: Iterable[FileVersion]) -> Iterator[FileVersion]:
    return (s for s in sources if (entry := s.snapshot.entry(s.stored_path)) and entry.mode != SYMLINK)
