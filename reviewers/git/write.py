"""Turning edited files into a tree and a patch, without touching the repository."""

import re
import uuid
from collections.abc import Mapping

from reviewers.git.repository import join_nul
from reviewers.git.snapshot import Snapshot

_PLAIN_FILE = "100644"


def file_mode(snapshot: Snapshot, path: str) -> str:
    """A file's git mode; that of a plain file if it is new."""
    entry = snapshot.entry(path)
    return entry.mode if entry else _PLAIN_FILE


def write_tree(snapshot: Snapshot, files: Mapping[str, bytes | None]) -> str:
    """The id of the snapshot's tree with these files replaced; None deletes one. Modes are kept."""
    repository = snapshot.repository
    null_id = "0" * len(snapshot.revision)
    rows = []
    for path, content in files.items():
        if content is None:
            rows.append(f"0 {null_id}\t{path}")
        else:
            blob = repository.write_blob(content)
            rows.append(f"{file_mode(snapshot, path)} {blob}\t{path}")
    index = repository.scratch / f"overlay-{uuid.uuid4().hex}"
    repository.run("read-tree", snapshot.revision, index=index)
    repository.run("update-index", "-z", "--index-info", stdin=join_nul(rows), index=index)
    return repository.run_text("write-tree", index=index)


def diff_to_tree(snapshot: Snapshot, tree: str) -> bytes:
    """The patch from the snapshot to a tree.

    The hunks' headings are removed: git cuts those short, and half a secret could not be masked.
    """
    patch = snapshot.repository.run("diff-tree", "-p", "--text", snapshot.revision, tree)
    return re.sub(rb"(?m)^(@@ [^@]* @@).*", rb"\1", patch)


def apply_to_working_tree(snapshot: Snapshot, patch: bytes) -> None:
    """Apply the whole patch, or nothing if the lines that it edits have changed since."""
    snapshot.repository.run("apply", "--whitespace=nowarn", stdin=patch)


def root_tree_id(snapshot: Snapshot) -> str:
    """The id of the snapshot's root tree."""
    return snapshot.repository.run_text("rev-parse", f"{snapshot.revision}^{{tree}}")
