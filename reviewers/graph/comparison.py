"""The base's definitions against the head's, for the whole change."""

from collections.abc import Iterator
from typing import NamedTuple

from reviewers.change.change import Change
from reviewers.git.diff import FileDiff
from reviewers.graph.edits import Edit, Loss, edits_in, losses_in
from reviewers.graph.languages import language_of
from reviewers.graph.scopes import Scopes
from reviewers.graph.source import SourceFile


class Comparison(NamedTuple):
    edits: dict[str, list[Edit]]  # by path, for reviewable files
    losses: list[Loss]  # generated files too: their users are as easily forgotten
    moved: list[FileDiff]  # source files that are removed or renamed


def compare(change: Change, base: Scopes, head: Scopes) -> Comparison:
    edits: dict[str, list[Edit]] = {}
    losses: list[Loss] = []
    for file, before, after in _versions(change, base, head):
        if file.reviewable:
            edits[file.path] = list(edits_in(file, before, after))
        losses += (loss for loss in losses_in(file, before, after) if base.lookup([file.old_path], loss.name))
    gone = (file for file in change.files if file.status in ("removed", "renamed") and file.in_scope)
    moved = [f for f in gone if f.skipped in (None, "moved without change") and language_of(f.old_path)]
    return Comparison(edits, losses, moved)


def _versions(
    change: Change, base: Scopes, head: Scopes
) -> Iterator[tuple[FileDiff, SourceFile, SourceFile | None]]:
    for file in change.files:
        if file.in_scope and file.skipped in (None, "generated") and file.status != "added":
            before, after = base.source(file.old_path), head.source(file.path)
            if before and (after or file.status == "removed"):
                yield file, before, after
