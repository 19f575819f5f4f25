"""One machine's copies of repositories, `INSTALLATION/REPOSITORY.git`: capping and removing them."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reviewers.git.mirror import evict, last_used

_BLOCK_BYTES = 512


def trim(mirrors: Path, cap_bytes: int) -> int:
    """Evict unused copies, the least recently used first, until the rest fit the cap. Returns their size."""
    sizes = {copy: _disk_usage(copy) for copy in mirrors.glob("*/*.git")}
    total = sum(sizes.values())
    for copy in sorted(sizes, key=last_used):
        if total <= cap_bytes:
            break
        if evict(copy):
            total -= sizes[copy]
    return total


def installations_in(mirrors: Path) -> set[int]:
    return {int(folder.name) for folder in mirrors.iterdir() if folder.name.isdecimal()}


def remove(mirrors: Path, installations: Collection[int]) -> None:
    """Delete these installations' folders. One with a copy that is in use stays for a later try."""
    for installation in installations:
        folder = mirrors / str(installation)
        all_evicted = all(evict(copy) for copy in folder.glob("*.git"))
        if all_evicted:
            shutil.rmtree(folder, ignore_errors=True)


def _disk_usage(copy: Path) -> int:
    total = 0
    for parent, _, names in os.walk(copy):
        for name in names:
            with suppress(FileNotFoundError):  # git is at work in there
                total += os.lstat(os.path.join(parent, name)).st_blocks * _BLOCK_BYTES
    return total
