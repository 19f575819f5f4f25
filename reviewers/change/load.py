"""From a scope to a change: list its files, set aside what is not code, diff and mask the rest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from reviewers.base import filetypes
from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.change.change import Change
from reviewers.git.compare import Delta, GitAttributes, list_deltas, read_attributes, read_patches
from reviewers.git.diff import FileDiff, Hunk, Row, parse_hunks
from reviewers.git.repository import Repository
from reviewers.git.resolve import Revisions, check_file_limit
from reviewers.git.scope import match_paths
from reviewers.git.snapshot import SUBMODULE, Snapshot

# Reasons for skipping a file that other modules test for.
CREDENTIALS = "key or env file: checked for secrets, never sent to a model"
IGNORED = "ignored by the repository's rules"
ALREADY_ON_BASE = "already on the base branch"


class _SkippingAttribute(NamedTuple):
    """A git attribute that exempts a file from review when it has one of these values."""

    name: str
    values: tuple[str, ...]
    reason: str


_SKIPPING_ATTRIBUTES = (
    _SkippingAttribute("linguist-generated", ("set", "true"), "generated"),
    _SkippingAttribute("linguist-vendored", ("set", "true"), "vendored"),
    _SkippingAttribute("filter", ("lfs", "git-crypt"), "stored through LFS or git-crypt"),
)


class NoSuchPath(InputError):
    def __init__(self, pattern: str) -> None:
        super().__init__(f"no changed file matches {printable(pattern)}")
        self.pattern = pattern


def load_change(
    trusted: Snapshot, revisions: Revisions, paths: tuple[str, ...] = (), ignore: Sequence[str] = ()
) -> Change:
    """Load the change between two revisions. `paths` narrow the review; `ignore` globs skip files."""
    repository = trusted.repository
    deltas = list_deltas(repository, revisions.base, revisions.head)
    check_file_limit(len(deltas))
    changed = frozenset(path for delta in deltas for path in (delta.path, delta.old_path))
    base = Snapshot(repository, revisions.base, trusted, changed)
    head = Snapshot(repository, revisions.head, trusted, changed)
    selected = _select_paths(paths, changed, head) if paths else changed

    attribute_names = [attribute.name for attribute in _SKIPPING_ATTRIBUTES]
    attributes = read_attributes(trusted, sorted(changed), attribute_names)
    ignored = GitIgnoreSpec.from_lines(ignore)
    files: dict[Delta, FileDiff] = {}
    for delta in deltas:
        skipped = _skip_by_rule(delta, attributes, ignored) or _skip_by_content(repository, delta, attributes)
        if _is_already_on(trusted, delta, head):
            skipped = ALREADY_ON_BASE
        in_scope = delta.path in selected or delta.old_path in selected
        files[delta] = FileDiff(delta.path, delta.old_path, delta.status, skipped=skipped, in_scope=in_scope)

    def add_hunks(in_scope: bool) -> None:
        code = [delta for delta, file in files.items() if not file.skipped and file.in_scope == in_scope]
        for delta, patch in zip(code, read_patches(repository, code), strict=True):
            hunks = _mask_hunks(parse_hunks(patch), base.lines(delta.old_path), head.lines(delta.path))
            files[delta] = replace(files[delta], hunks=hunks, skipped=None if hunks else "empty file")

    add_hunks(in_scope=True)
    # Narrowing a review is the way past the size limit, so the files outside it may go without hunks.
    with suppress(InputError):
        add_hunks(in_scope=False)
    return Change(base, head, trusted, tuple(files.values()), revisions.commits, paths)


def _select_paths(patterns: Sequence[str], changed: frozenset[str], head: Snapshot) -> frozenset[str]:
    """The changed paths that the patterns match.

    A pattern may match only unchanged files, as when a shell expands `*.py`, provided that another
    matches a changed one. A pattern that matches no file at all is a mistake.
    """
    matches = {pattern: match_paths(pattern, changed) for pattern in patterns}
    selected = frozenset[str]().union(*matches.values())
    for pattern, found in matches.items():
        if found:
            continue
        if not selected or not _matches_a_file(pattern, head):
            raise NoSuchPath(pattern)
    return selected


def _matches_a_file(pattern: str, snapshot: Snapshot) -> bool:
    return pattern in snapshot or bool(match_paths(pattern, list(snapshot.paths)))


def _mask_hunks(hunks: tuple[Hunk, ...], old_lines: list[str], new_lines: list[str]) -> tuple[Hunk, ...]:
    """Take each row's text from its whole masked file: a hunk may show only the middle of a key."""

    def mask_row(row: Row) -> Row:
        if row.new:
            return Row(row.kind, new_lines[row.new - 1], row.old, row.new)
        assert row.old
        return Row(row.kind, old_lines[row.old - 1], row.old, row.new)

    return tuple(tuple(map(mask_row, hunk)) for hunk in hunks)


def _is_already_on(tip: Snapshot, delta: Delta, head: Snapshot) -> bool:
    """Whether merging the file changes nothing, as after the parent of a stacked change is squash-merged."""
    return all(tip.entry(path) == head.entry(path) for path in (delta.path, delta.old_path))


def _skip_by_rule(delta: Delta, attributes: GitAttributes, ignored: GitIgnoreSpec) -> str | None:
    """The reason to skip a file that its name, its attributes or the ignore rules give, if any."""

    def reason_for(path: str) -> str | None:
        if ignored.match_file(path):
            return IGNORED
        for attribute in _SKIPPING_ATTRIBUTES:
            if attributes.get((path, attribute.name)) in attribute.values:
                return attribute.reason
        if _is_declared_handwritten(path, attributes):
            return None
        return filetypes.kind_by_name(path)

    if filetypes.holds_credentials(delta.path):
        return CREDENTIALS
    # Moving a file into or out of an exempt place does not exempt it: both its paths need a reason.
    if not reason_for(delta.old_path):
        return None
    return reason_for(delta.path)


def _is_declared_handwritten(path: str, attributes: GitAttributes) -> bool:
    names = ("linguist-generated", "linguist-vendored")
    return any(attributes.get((path, name)) in ("unset", "false") for name in names)


def _skip_by_content(repository: Repository, delta: Delta, attributes: GitAttributes) -> str | None:
    """The reason to skip a file that its mode or its first bytes give, if any."""
    entries = [entry for entry in (delta.old, delta.new) if entry]
    if any(entry.mode == SUBMODULE for entry in entries):
        return "submodule"
    if delta.old and delta.new and delta.old.blob == delta.new.blob:
        return "moved without change" if delta.status == "renamed" else "only its mode changed"
    versions = [repository.blob(entry.blob, filetypes.SNIFFED_BYTES) for entry in entries]
    if _is_binary(delta, versions):
        return "binary"
    # The marker counts only if the base had it too, so that a change cannot exempt its own files.
    if delta.old and all(map(filetypes.is_marked_generated, versions)):
        return None if _is_declared_handwritten(delta.path, attributes) else "generated"
    return None


def _is_binary(delta: Delta, versions: list[bytes]) -> bool:
    """Whether a file is binary, given the first bytes of each version that it has, the old one first."""
    non_empty = [content for content in versions if content]
    if not non_empty or not all(map(filetypes.has_nul, non_empty)):
        return False
    # A source file counts as binary only if the base already held it so, under the same name.
    if delta.old and delta.old_path == delta.path and filetypes.has_nul(versions[0]):
        return True
    return not filetypes.is_source(delta.path, non_empty[-1])
