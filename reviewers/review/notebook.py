"""One reviewer's findings, as it reports them, reports them again and withdraws them."""

from dataclasses import replace
from itertools import count
from typing import NamedTuple

from reviewers.findings.finding import Candidate
from reviewers.findings.identity import are_twins


class Wording(NamedTuple):
    """How the model put a finding, and so how it will refer to it."""

    title: str
    body: str
    line: int | None

    def has_title(self, title: str) -> bool:
        return self.title.casefold().rstrip(".") == title.casefold().rstrip(".")

    def repeats(self, earlier: "Wording") -> bool:
        """Whether both are about one problem. A title is not enough: models reuse those."""
        if not self.has_title(earlier.title):
            return False
        if self.line and earlier.line:
            return self.line == earlier.line
        return self.body == earlier.body


class Notebook:
    """Changes `findings` in place, so that they outlive a reviewer that fails."""

    def __init__(self, findings: list[Candidate]) -> None:
        self.findings = findings
        self._wordings: dict[Candidate, Wording] = {}

    def add_report(self, finding: Candidate, wording: Wording) -> bool:
        """Add a finding, in place of any misquoted report of it. Returns whether anything changed."""
        misquoted = self._misquoted_report_of(finding.path, wording)
        if misquoted:
            if finding.is_on_whole_file and not finding.is_worse_than(misquoted):
                return False
            self.findings.remove(misquoted)
        if finding.is_on_whole_file:
            finding = replace(finding, title=self._unused_title(finding))
        self._wordings[finding] = wording
        return self.add(finding) or misquoted is not None

    def add(self, finding: Candidate) -> bool:
        """Add a finding. Returns False if it is here already, at that severity or a higher."""
        if any(are_twins(finding, other) and not finding.is_worse_than(other) for other in self.findings):
            return False
        self.findings.append(finding)
        return True

    def withdraw(self, title: str, path: str | None, line: int | None) -> bool:
        """Remove the latest finding that fits. Returns False if none does."""
        for finding in reversed(self.findings):
            is_named = path in (None, finding.path) and self._wording_of(finding).has_title(title)
            if is_named and (not line or self._may_be_at(finding, line)):
                self.findings.remove(finding)
                return True
        return False

    def _may_be_at(self, finding: Candidate, line: int) -> bool:
        reported_line = self._wording_of(finding).line
        if finding.is_on_whole_file:
            return reported_line in (None, line)
        return line == reported_line or finding.start_line <= line <= finding.line

    def _wording_of(self, finding: Candidate) -> Wording:
        return self._wordings.get(finding) or Wording(finding.title, finding.body, line=None)

    def _misquoted_report_of(self, path: str, wording: Wording) -> Candidate | None:
        return next((each for each in self._on_whole(path) if wording.repeats(self._wording_of(each))), None)

    def _unused_title(self, finding: Candidate) -> str:
        """Its title, numbered if it is taken: findings on a whole file are told apart by nothing else."""
        taken = {other.title for other in self._on_whole(finding.path)}
        if finding.title not in taken:
            return finding.title
        numbered = (f"{finding.title} ({number})" for number in count(2))
        return next(title for title in numbered if title not in taken)

    def _on_whole(self, path: str) -> list[Candidate]:
        return [finding for finding in self.findings if finding.path == path and finding.is_on_whole_file]
