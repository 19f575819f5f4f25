"""From a scope to a change: list its files, set aside what is not code, diff and mask the rest."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pathspec import GitIgnoreSpec

from reviewers.base import filetypes
from reviewers.base.errors import InputError
from reviewers.base.text import printable
from reviewers.change.change import Change
from reviewers.git.compare import Delta, attributes, list_deltas, patches
from reviewers.git.diff import FileDiff, Hunk, Row, parse_hunks
from reviewers.git.repository import Repository
from reviewers.git.resolve import Revisions, refuse_too_many
from reviewers.git.scope import select
from reviewers.git.snapshot import SUBMODULE, Snapshot

CREDENTIALS = "key or env file: checked for secrets, never sent to a model"
IGNORED = "ignored by the repository's rules"
_ATTRIBUTES = {
    "linguist-generated": ("generated", ("set", "true")),
    "linguist-vendored": ("vendored", ("set", "true")),
    "filter": ("stored through LFS or git-crypt", ("lfs", "git-crypt")),
}


class NoSuchPath(InputError):
    def __init__(self, pattern: str) -> None:
        super().__init__(f"no changed file matches {printable(pattern)}")
        self.pattern = pattern


def load_change(
    trusted: Snapshot, revisions: Revisions, paths: tuple[str, ...] = (), ignore: Sequence[str] = ()
) -> Change:
    repository = trusted.repository
    deltas = list_deltas(repository, revisions.base, revisions.head)
    refuse_too_many(len(deltas))
    names = frozenset(name for delta in deltas for name in (delta.path, delta.old_path))
    base = Snapshot(repository, revisions.base, trusted, names)
    head = Snapshot(repository, revisions.head, trusted, names)
    wanted = _selected(paths, names, head) if paths else names

    marks, ignored = attributes(trusted, sorted(names), list(_ATTRIBUTES)), GitIgnoreSpec.from_lines(ignore)
    files = {
        delta: FileDiff(
            delta.path,
            delta.old_path,
            delta.status,
            skipped=_skip_by_rule(delta, marks, ignored) or _skip_by_content(repository, delta, marks),
            in_scope=delta.path in wanted or delta.old_path in wanted,
        )
        for delta in deltas
    }

    def add_hunks(in_scope: bool) -> None:
        code = [delta for delta, file in files.items() if not file.skipped and file.in_scope == in_scope]
        for delta, patch in zip(code, patches(repository, code), strict=True):
            hunks = _masked(parse_hunks(patch), base.lines(delta.old_path), head.lines(delta.path))
            files[delta] = replace(files[delta], hunks=hunks, skipped=None if hunks else "empty file")

    add_hunks(in_scope=True)
    with suppress(InputError):  # narrowing is the way past the size limit
        add_hunks(in_scope=False)
    return Change(base, head, trusted, tuple(files.values()), revisions.commits, paths)


def _selected(paths: Sequence[str], changed: frozenset[str], head: Snapshot) -> frozenset[str]:
    """Unchanged files may come along, as from a shell's `*.py`. A name that nothing has is a mistake."""
    matches = {pattern: select(pattern, changed) for pattern in paths}
    wanted = frozenset[str]().union(*matches.values())
    for pattern, found in matches.items():
        if not found and not (wanted and (pattern in head or select(pattern, [*head.paths]))):
            raise NoSuchPath(pattern)
    return wanted


def _masked(hunks: tuple[Hunk, ...], old: list[str], new: list[str]) -> tuple[Hunk, ...]:
    """Take each row's text from its whole masked file: a hunk may show only the middle of a key."""

    def masked(row: Row) -> Row:
        return Row(row.kind, new[row.new - 1] if row.new else old[(row.old or 0) - 1], row.old, row.new)

    return tuple(tuple(map(masked, hunk)) for hunk in hunks)


def _skip_by_rule(delta: Delta, marks: dict[tuple[str, str], str], ignored: GitIgnoreSpec) -> str | None:
    def reason(path: str) -> str | None:
        if ignored.match_file(path):
            return IGNORED
        for name, (why, values) in _ATTRIBUTES.items():
            if marks.get((path, name)) in values:
                return why
        return None if _declared_handwritten(path, marks) else filetypes.kind_by_name(path)

    if filetypes.holds_credentials(delta.path):
        return CREDENTIALS
    # Moving a file into or out of an exempt place does not exempt it.
    return reason(delta.old_path) and reason(delta.path)


def _declared_handwritten(path: str, marks: dict[tuple[str, str], str]) -> bool:
    return any(
        marks.get((path, f"linguist-{kind}")) in ("unset", "false") for kind in ("generated", "vendored")
    )


def _skip_by_content(repository: Repository, delta: Delta, marks: dict[tuple[str, str], str]) -> str | None:
    entries = [entry for entry in (delta.old, delta.new) if entry]
    if any(entry.mode == SUBMODULE for entry in entries):
        return "submodule"
    if delta.old and delta.new and delta.old.blob == delta.new.blob:
        return "moved without change" if delta.status == "renamed" else "only its mode changed"
    contents = [repository.blob(entry.blob, filetypes.SNIFFED_BYTES) for entry in entries]
    written = [content for content in contents if content]
    # Only what the base already held, under the same name, exempts a source file.
    was_binary = delta.old and delta.old_path == delta.path and filetypes.has_nul(contents[0])
    all_binary = written and all(map(filetypes.has_nul, written))
    if all_binary and (was_binary or not filetypes.is_source(delta.path, written[-1])):
        return "binary"
    if delta.old and all(map(filetypes.is_marked_generated, contents)):
        return None if _declared_handwritten(delta.path, marks) else "generated"
    return None
