"""A finding's grounds: the files that bear on it. Until they change, no reviewer may call it fixed."""

import re

from reviewers.base.digest import digest
from reviewers.base.filetypes import is_prose
from reviewers.change.change import Change
from reviewers.findings.finding import Candidate, Finding, Grounds
from reviewers.graph.file_index import module_word

_WORD = re.compile(r"[\w-]+")


class GroundsReader:
    """Reads the grounds that findings have in one change."""

    def __init__(self, change: Change) -> None:
        self._change = change
        self._words: dict[str, set[str]] = {}

    def of(self, finding: Candidate) -> Grounds:
        head = self._change.head
        entries = filter(None, map(head.entry, self._related_paths(finding)))
        blobs = sorted(entry.blob for entry in entries)  # no paths: a rename fixes nothing
        own_entry = head.entry(finding.reviewed_path)
        return Grounds(
            head.revision,
            related_code=digest(self._change.base.revision, blobs),
            own_code=digest(own_entry and own_entry.blob),
        )

    def is_file_edited(self, known: Finding) -> bool:
        """Whether the reviewed file itself is known to differ from the one in a finding's grounds."""
        return known.grounds is not None and known.grounds.own_code not in ("", self.of(known).own_code)

    def differ(self, finding: Candidate, earlier: Grounds) -> bool:
        """Whether the head has moved, and with it the merge base or a file that bears on the finding."""
        now = self.of(finding)
        return now.head != earlier.head and now.related_code != earlier.related_code

    def _related_paths(self, finding: Candidate) -> set[str]:
        """The finding's files, and the changed files that it or its file names, or that name its file."""
        related = {finding.path, finding.reviewed_path}
        module = module_word(finding.path)
        in_text = set(_WORD.findall(f"{finding.title} {finding.body}"))
        in_file = self._words_in(finding.path)
        for file in self._change.files:
            other_module = module_word(file.path)
            if (
                other_module in in_text
                or other_module in in_file
                or (not file.skipped and not is_prose(file.path) and module in self._words_in(file.path))
            ):
                related.add(file.path)
        return related

    def _words_in(self, path: str) -> set[str]:
        if path not in self._words:
            self._words[path] = set(_WORD.findall("\n".join(self._change.lines(path))))
        return self._words[path]
