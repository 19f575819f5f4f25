"""Which files differ between two trees, and how."""

import os
import posixpath
import re
from collections.abc import Sequence
from typing import NamedTuple

from reviewers.base.errors import InputError
from reviewers.base.filetypes import holds_credentials
from reviewers.git.diff import FileStatus
from reviewers.git.repository import Repository, fields
from reviewers.git.snapshot import SUBMODULE, Snapshot, TreeEntry, folders_above

MAX_DIFF_BYTES = 50_000_000
_STATUSES: dict[str, FileStatus] = {"A": "added", "D": "removed", "R": "renamed"}
_FILE_HEADER = re.compile(rb"^diff --git a/(\d+) b/\d+\n(?:[^@d].*\n|deleted .*\n)*", re.MULTILINE)


class Delta(NamedTuple):
    path: str
    old_path: str
    status: FileStatus
    old: TreeEntry | None
    new: TreeEntry | None


def list_deltas(repository: Repository, base: str, head: str) -> list[Delta]:
    output = iter(fields(repository.run("diff-tree", "-r", "-z", "-M", "-l1000", "--no-abbrev", base, head)))
    deltas = []
    for facts in output:
        old_mode, new_mode, old_blob, new_blob, letter = facts[1:].split()
        status = _STATUSES.get(letter[0], "modified")
        old_path = next(output)
        path = next(output) if status == "renamed" else old_path
        old = None if status == "added" else TreeEntry(old_mode, old_blob)
        new = None if status == "removed" else TreeEntry(new_mode, new_blob)
        deltas.append(Delta(path, old_path, status, old, new))
    return [half for delta in deltas for half in _unpaired_if_needed(delta)]


def _unpaired_if_needed(delta: Delta) -> list[Delta]:
    """A file that was a submodule or a key file has no old text to show, so it counts as added."""
    if SUBMODULE in (delta.old and delta.old.mode, delta.new and delta.new.mode) and delta.new:
        return [delta if delta.new.mode == SUBMODULE else delta._replace(old=None, status="added")]
    if holds_credentials(delta.old_path) != holds_credentials(delta.path):
        return [
            Delta(delta.old_path, delta.old_path, "removed", delta.old, None),
            Delta(delta.path, delta.path, "added", None, delta.new),
        ]
    return [delta]


def patches(repository: Repository, deltas: Sequence[Delta]) -> list[str]:
    """Each delta's hunks, from one diff of two flat trees whose files are named by number.

    That way no path needs unquoting, and no attribute of the change can hide a file's text.
    """
    if not deltas:
        return []

    def flat_tree(entries: list[TreeEntry | None]) -> str:
        rows = (f"100644 blob {entry.blob}\t{number}\n" for number, entry in enumerate(entries) if entry)
        return repository.ask("mktree", feed="".join(rows).encode())

    trees = flat_tree([delta.old for delta in deltas]), flat_tree([delta.new for delta in deltas])
    output = repository.first_bytes(MAX_DIFF_BYTES + 1, "diff-tree", "-p", "-U3", "--text", *trees)
    if len(output) > MAX_DIFF_BYTES:
        raise InputError(f"the diff is larger than the limit of {MAX_DIFF_BYTES // 1_000_000} MB")
    _, *parts = _FILE_HEADER.split(output)
    by_number = dict(zip(map(int, parts[::2]), parts[1::2], strict=True))
    return [by_number.get(number, b"").decode(errors="replace") for number in range(len(deltas))]


def attributes(trusted: Snapshot, paths: Sequence[str], names: Sequence[str]) -> dict[tuple[str, str], str]:
    """Git attributes by path and name, from the snapshot's .gitattributes files alone."""
    folders = {folder for path in paths for folder in folders_above(path)}
    files = (posixpath.join(folder, ".gitattributes") for folder in folders)
    rows = "".join(f"100644 {entry.blob}\t{file}\0" for file in files if (entry := trusted.entry(file)))
    if not rows:
        return {}
    repository, index = trusted.repository, trusted.repository.scratch / "attributes"
    index.unlink(missing_ok=True)
    repository.run("update-index", "-z", "--index-info", feed=os.fsencode(rows), index=index)
    feed = os.fsencode("".join(f"{path}\0" for path in paths))
    found = fields(repository.run("check-attr", "--cached", "-z", "--stdin", *names, feed=feed, index=index))
    return dict(zip(zip(found[::3], found[1::3], strict=True), found[2::3], strict=True))
