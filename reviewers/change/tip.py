"""Comparing a changed file with the base branch's tip, which may be ahead of the merge base."""

from dataclasses import replace

from reviewers.change.change import Change
from reviewers.git.compare import Delta, read_patches
from reviewers.git.diff import FileDiff, parse_hunks


def diff_from_tip(change: Change, path: str) -> FileDiff | None:
    """How a changed file differs from the base's tip. None unless the tip has changed that file too.

    Its rows are not masked: they are for comparing, never for showing.
    """
    file = change.by_path.get(path)
    at_tip = change.trusted.entry(path)
    if not file or not at_tip or at_tip == change.base.entry(path):
        return None
    delta = Delta(path, path, "modified", old=at_tip, new=change.head.entry(path))
    [patch] = read_patches(change.head.repository, [delta])
    return replace(file, hunks=parse_hunks(patch))
