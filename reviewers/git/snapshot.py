"""Reading and searching one tree. A symlink is only its target's name."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from reviewers.base.filetypes import holds_credentials
from reviewers.base.secrets import mask
from reviewers.base.text import split_lines
from reviewers.git.repository import Repository, fields

SYMLINK, SUBMODULE = "120000", "160000"
_SEARCH_OUTPUT_BYTES = 2_000_000
_SEARCH_SECONDS = 20


class TreeEntry(NamedTuple):
    mode: str
    blob: str


class SearchHit(NamedTuple):
    path: str
    line: int


def folders_above(path: str) -> Iterator[str]:
    """From the file's own folder up to the root, which is ""."""
    while path:
        path = posixpath.dirname(path)
        yield path


class Snapshot:
    def __init__(
        self,
        repository: Repository,
        revision: str,
        trusted: "Snapshot | None" = None,
        changed: frozenset[str] = frozenset(),
    ) -> None:
        self.repository = repository
        self.revision = revision  # a commit or tree id
        self._trusted = trusted or self  # whose .gitignore files count
        self._changed = changed
        self._lines: dict[str, list[str]] = {}
        self._ignore_rules: dict[str, GitIgnoreSpec] = {}

    @cached_property
    def _listing(self) -> dict[str, str]:
        if self._trusted is not self and self._trusted.revision == self.revision:
            return self._trusted._listing
        rows = (row.partition("\t") for row in fields(self.repository.run("ls-tree", "-rz", self.revision)))
        return {path: facts for facts, _, path in rows}

    @property
    def paths(self) -> Iterable[str]:
        return self._listing.keys()

    def __contains__(self, path: str) -> bool:
        return path in self._listing

    def entry(self, path: str) -> TreeEntry | None:
        if path not in self._listing:
            return None
        mode, _, blob = self._listing[path].split()
        return TreeEntry(mode, blob)

    def raw(self, path: str) -> bytes | None:
        """A file's bytes, secrets and all: for parsing, never for showing."""
        entry = self.entry(path)
        return self.repository.blob(entry.blob) if entry and entry.mode != SUBMODULE else None

    def lines(self, path: str) -> list[str]:
        """A file's lines, fit to show: secrets masked, and none if it is absent or withheld."""
        if path not in self._lines:
            content = None if self.withholds(path) else self.raw(path)
            self._lines[path] = split_lines(mask(content.decode(errors="replace"))) if content else []
        return self._lines[path]

    def withholds(self, path: str) -> bool:
        """Key, env and git-ignored files. Ignore rules never hide a file that the change commits."""
        return holds_credentials(path) or (path not in self._changed and self._trusted._ignores(path))

    def _ignores(self, path: str) -> bool:
        for folder in folders_above(path):
            if folder not in self._ignore_rules:
                text = (self.raw(posixpath.join(folder, ".gitignore")) or b"").decode("utf-8-sig", "replace")
                self._ignore_rules[folder] = GitIgnoreSpec.from_lines(text.splitlines())
            verdict = self._ignore_rules[folder].check_file(path[len(folder) :].lstrip("/")).include
            if verdict is not None:
                return verdict
        return False

    def children(self, folder: str) -> list[str]:
        """The names in a folder; those of folders end in a slash."""
        prefix = f"{folder}/" if folder else ""
        below = (path[len(prefix) :].partition("/") for path in self.paths if path.startswith(prefix))
        return sorted({name + slash for name, slash, _ in below})

    def search(
        self, pattern: str, *, regex: bool = False, word: bool = False, under: str = ""
    ) -> list[SearchHit]:
        """Matching lines outside withheld files. Very common patterns give only the first thousands."""
        flags = ["-P" if regex else "-F", *(["-w"] if word else [])]
        output = self._grep(*flags, "-e", pattern, self.revision, "--", under or ".")
        found = dict.fromkeys(match for match, _ in _rows(output))
        shown = {path for path in {match.path for match in found} if not self.withholds(path)}
        return [match for match in found if match.path in shown]

    def occurrences(self, pattern: str, endings: Iterable[str]) -> tuple[list[tuple[str, SearchHit]], bool]:
        """What a regex matches in files with these endings, withheld ones too, and whether that is all."""
        kinds = ("*" + re.sub(r"([*?\[\\])", r"\\\1", ending) for ending in endings)
        output = self._grep("-P", "-e", pattern, self.revision, "--", *kinds, globs=True)
        found = dict.fromkeys((text, match) for match, text in _rows(output))
        return list(found), len(output) < _SEARCH_OUTPUT_BYTES

    def _grep(self, *arguments: str, globs: bool = False) -> bytes:
        command = (*(["--no-literal-pathspecs"] if globs else []), "grep", "-zIno", "--no-color", *arguments)
        return self.repository.first_bytes(_SEARCH_OUTPUT_BYTES, *command, seconds=_SEARCH_SECONDS)


def _rows(output: bytes) -> Iterator[tuple[SearchHit, str]]:
    rows = re.findall(r"(?:\A|(?<=\n))\w+:([^\0]*)\0(\d+)\0([^\n]*)\n", os.fsdecode(output))
    return ((SearchHit(path, int(line)), text) for path, line, text in rows)
