"""Which renamed or retyped files are read in full, as if they were added."""

from reviewers.base import filetypes
from reviewers.base.text import encoding_of
from reviewers.change.exemptions import DeltaSide, Exemptions
from reviewers.git.compare import Delta
from reviewers.git.snapshot import EXECUTABLE, SUBMODULE, SYMLINK


def unpair_if_needed(delta: Delta, exemptions: Exemptions) -> list[Delta]:
    """Split a delta into a removal and an addition, or keep just one, where its diff would hide too much."""
    if not delta.old or not delta.new:
        return [delta]
    old, new = exemptions.versions(delta)
    removed = Delta(old.path, old.path, "removed", old=old.entry, new=None)
    added = Delta(new.path, new.path, "added", old=None, new=new.entry)
    if delta.status == "renamed":
        needed = _changes_type(old, new, exemptions) or _moves_into_use(old, new, exemptions)
        return [removed, added] if needed else [delta]
    if new.entry.mode == SUBMODULE:
        return [delta] if old.entry.mode == SUBMODULE else [removed]
    return [added] if _changes_type(old, new, exemptions) else [delta]


def _changes_type(old: DeltaSide, new: DeltaSide, exemptions: Exemptions) -> bool:
    """Whether the same bytes would now mean something else."""
    old_mode = old.entry.mode
    new_mode = new.entry.mode
    if old_mode != new_mode:
        if {old_mode, new_mode} & {SYMLINK, SUBMODULE}:
            return True
        if new_mode == EXECUTABLE and filetypes.is_prose(new.path):
            return True
    return encoding_of(exemptions.first_bytes(old.entry)) != encoding_of(exemptions.first_bytes(new.entry))


def _moves_into_use(old: DeltaSide, new: DeltaSide, exemptions: Exemptions) -> bool:
    """Whether a file leaves a place where it may never have been read, or gets a name that makes it run."""
    old_kind = exemptions.kind_of(old)
    if old_kind and old_kind != exemptions.kind_of(new):
        return True
    if filetypes.is_named_machine_made(old.path) and not filetypes.is_named_machine_made(new.path):
        return True
    if filetypes.holds_credentials(old.path) != filetypes.holds_credentials(new.path):
        return True
    if new.entry.mode == SYMLINK:  # from another folder, it leads to another file
        return True
    return filetypes.is_activated_by_rename(old.path, new.path)
