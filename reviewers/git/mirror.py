"""A cached bare copy of a remote repository."""

import base64
import fcntl
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from reviewers.git.repository import GitError, configured, run_git

_FETCH_SECONDS = 900
_DAMAGED = "linepin.damaged"


@dataclass(frozen=True)
class Remote:
    url: str
    user: str
    password: str = field(repr=False)

    def git(self, folder: Path, *arguments: str) -> str:
        credentials = base64.b64encode(f"{self.user}:{self.password}".encode()).decode()
        settings = {
            f"http.{self.url}.extraHeader": f"Authorization: Basic {credentials}",
            "credential.helper": "",
            "core.hooksPath": os.devnull,
            # Housekeeping must end with the fetch, while the folder is still ours.
            "gc.autoDetach": "false",
            "maintenance.autoDetach": "false",
        }
        return _git(folder, arguments, settings)


def _git(folder: Path, arguments: tuple[str, ...], settings: Mapping[str, str]) -> str:
    # In a folder too damaged to be a repository, git would look for one further up.
    environment = configured(settings) | {"GIT_CEILING_DIRECTORIES": str(folder.parent)}
    return run_git(folder, *arguments, environment=environment, timeout=_FETCH_SECONDS).decode(
        errors="replace"
    )


def lease(folder: Path) -> IO[str]:
    """Until this file is closed, no process deletes the copy. One found damaged is deleted first."""
    lock = _lock_file(folder)
    if (folder / _DAMAGED).exists():
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (folder / _DAMAGED).exists():  # unless another process has seen to it meanwhile
            _delete(folder)
    fcntl.flock(lock, fcntl.LOCK_SH)
    os.utime(lock.fileno())
    return lock


def mark_if_corrupt(folder: Path) -> bool:
    """For a holder of a lease, after git has failed. It reads the whole copy."""
    try:
        _git(folder, ("fsck", "--no-dangling", "--no-progress"), {})
    except GitError:
        (folder / _DAMAGED).touch()
        return True
    return False


def last_used(folder: Path) -> float:
    with _lock_file(folder) as lock:
        return os.fstat(lock.fileno()).st_mtime


def evict(folder: Path) -> bool:
    """Delete the copy, unless it is in use."""
    with _lock_file(folder) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        _delete(folder)
        return True


def _lock_file(folder: Path) -> IO[str]:
    """It lies beside the copy, so that it outlasts it."""
    folder.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    return folder.with_suffix(".lease").open("a")


def _delete(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # whatever is left fails a fetch, and is condemned


def fetch(folder: Path, remote: Remote, wanted: Mapping[str, str]) -> None:
    """Bring each wanted branch or commit id to the local ref that names it."""
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    with (folder / "linepin.flock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # A git that was killed leaves its locks behind, and they would fail every later fetch.
        for stale in [*folder.glob("*.lock"), *folder.glob("refs/**/*.lock")]:
            stale.unlink(missing_ok=True)
        if not all((folder / part).exists() for part in ("HEAD", "objects", "refs")):
            remote.git(folder, "init", "--quiet", "--bare", "--template=")
        refspecs = (f"+{source}:{ref}" for ref, source in wanted.items())
        remote.git(folder, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", remote.url, *refspecs)


def list_branches(folder: Path, remote: Remote, prefix: str) -> dict[str, str]:
    """The remote's refs below a prefix, by commit id."""
    rows = remote.git(folder, "ls-remote", "--heads", remote.url, f"{prefix}*").splitlines()
    return dict(row.split("\t") for row in rows)
