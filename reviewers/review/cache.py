"""Remembering each piece's result, so that neither a push nor a crash pays for it again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from reviewers.base.digest import digest
from reviewers.change.change import Change
from reviewers.findings.finding import Dropped, Finding
from reviewers.findings.relocate import relocate_all


@dataclass(frozen=True)
class Citation:
    """Code that a reviewer was given as evidence, held as digests: wherever it moves, it counts."""

    path: str
    first_line: str
    length: int
    text: str

    @classmethod
    def of(cls, change: Change, path: str, start: int, end: int) -> "Citation":
        lines = change.lines(path)[start - 1 : end]
        return cls(path, digest(lines[:1]), len(lines), digest(lines))

    def stands_in(self, change: Change) -> bool:
        lines = change.lines(self.path)
        starts = (index for index, line in enumerate(lines) if digest([line]) == self.first_line)
        return not self.length or any(digest(lines[i : i + self.length]) == self.text for i in starts)


@dataclass(frozen=True)
class ChunkResult:
    findings: tuple[Finding, ...] = ()  # settled: verified, or published without a ruling
    candidates: tuple[Finding, ...] = ()  # not yet shown to the verifier
    dropped: tuple[Dropped, ...] = ()
    fixed: tuple[str, ...] = ()  # ids of earlier findings that the reviewer ruled fixed
    citations: tuple[Citation, ...] = ()
    summary: str = ""
    failure: str | None = None  # a failed piece keeps what it reported, but is never remembered

    def moved_to(self, change: Change) -> "ChunkResult | None":
        """This result with today's line numbers, or None if code that it rests on has changed."""
        findings = relocate_all(self.findings, change)
        candidates = relocate_all(self.candidates, change)
        if not all([*findings, *candidates]) or not all(cited.stands_in(change) for cited in self.citations):
            return None
        return replace(
            self, findings=tuple(filter(None, findings)), candidates=tuple(filter(None, candidates))
        )


class ReviewCache(Protocol):
    """Blocking; the engine calls it on threads."""

    def recall(self, keys: Sequence[str]) -> Mapping[str, ChunkResult]: ...

    def keep(self, finished: Mapping[str, ChunkResult]) -> None: ...


class NoCache:
    def recall(self, keys: Sequence[str]) -> Mapping[str, ChunkResult]:
        return {}

    def keep(self, finished: Mapping[str, ChunkResult]) -> None:
        pass
