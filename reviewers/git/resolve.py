"""From a scope to the revisions that it compares."""

import os
import shutil
from functools import partial
from pathlib import Path
from typing import NamedTuple

from reviewers.base.errors import InputError
from reviewers.git.repository import Repository, fields
from reviewers.git.scope import Range, Scope, Staged

MAX_FILES = 10_000


class Revisions(NamedTuple):
    base: str
    head: str
    trusted: str
    commits: int


def refuse_too_many(files: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"the change has {files:,} files; the limit is {MAX_FILES:,}")


def resolve(repository: Repository, scope: Scope) -> Revisions:
    if isinstance(scope, Range):
        return _resolve_range(repository, scope)
    base = _find_commit(repository, "HEAD") or _empty_tree(repository)
    return Revisions(base, _uncommitted_tree(repository, staged_only=isinstance(scope, Staged)), base, 0)


def _resolve_range(repository: Repository, scope: Range) -> Revisions:
    head = _commit(repository, scope.head)
    if scope.base is None:
        parent = _find_commit(repository, f"{head}^")
        if not parent and b"\nparent " in repository.blob(head).partition(b"\n\n")[0]:
            raise InputError(
                f"this shallow clone lacks the parent of {scope.head}; run `git fetch --deepen=1`"
            )
        parent = parent or _empty_tree(repository)
        return Revisions(parent, head, parent, 1)
    tip = _commit(repository, scope.base)
    base = repository.ask("merge-base", tip, head)
    if not base:
        raise InputError(f"{scope.base} and {scope.head} share no history (is this a shallow clone?)")
    commits = repository.ask("rev-list", "--count", "--no-merges", f"{tip}..{head}", "--", *scope.paths)
    return Revisions(base, head, tip, int(commits))


def _find_commit(repository: Repository, name: str) -> str:
    found = repository.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    return found if found.isalnum() else ""  # git also answers for `a..b` and `^a`


def _commit(repository: Repository, name: str) -> str:
    if commit := _find_commit(repository, name):
        return commit
    hint = "; give the two ends of a range as --base and --head" if ".." in name else ""
    raise InputError(f"{name!r} is not a commit, branch or tag of this repository{hint}")


def _empty_tree(repository: Repository) -> str:
    return repository.ask("mktree")


def _uncommitted_tree(repository: Repository, *, staged_only: bool) -> str:
    """Write the index, or the working tree, as a tree, by way of a copy of the index."""
    index = repository.scratch / "index"
    if repository.index.exists():
        shutil.copy2(repository.index, index)  # git compares the index's own date with its entries'
    if staged_only and repository.run("ls-files", "--unmerged", index=index):
        raise InputError("the index has unresolved conflicts; resolve them, or review without --staged")
    if not staged_only:
        _stage_everything(repository, index)
    return repository.ask("write-tree", index=index)


def _stage_everything(repository: Repository, index: Path) -> None:
    """`git add -A` would look inside submodules, and run their filters."""
    git = partial(repository.run, index=index)
    # Removals first: a folder or a link may have taken their place.
    gone = git("diff-files", "-z", "--name-only", "--diff-filter=D", "--ignore-submodules=dirty")
    git("update-index", "--force-remove", "-z", "--stdin", feed=gone)
    names = fields(git("ls-files", "-z", "--modified", "--others", "--exclude-standard"))
    files = dict.fromkeys(name for name in names if not name.endswith("/"))  # not nested repositories
    refuse_too_many(len(files))
    feed = os.fsencode("".join(f"{name}\0" for name in files))
    git("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=feed)
