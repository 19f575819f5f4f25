"""Keeping one machine's copies of repositories within their cap."""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from reviewers.git.mirror import evict, last_used


def trim(mirrors: Path, cap_bytes: int) -> int:
    """Evict the least recently used copies that nobody is reading. Returns the size of the rest."""
    sizes = {copy: _size(copy) for copy in mirrors.glob("*/*.git")}
    total = sum(sizes.values())
    for copy in sorted(sizes, key=last_used):
        if total > cap_bytes and evict(copy):
            total -= sizes[copy]
    return total


def installations_in(mirrors: Path) -> set[int]:
    return {int(folder.name) for folder in mirrors.iterdir() if folder.name.isdecimal()}


def remove(mirrors: Path, installations: Collection[int]) -> None:
    for folder in (mirrors / str(installation) for installation in installations):
        if all(map(evict, folder.glob("*.git"))):
            shutil.rmtree(folder, ignore_errors=True)


def _size(copy: Path) -> int:
    total = 0
    for parent, _, names in os.walk(copy):
        for name in names:
            with suppress(FileNotFoundError):  # git is at work in there
                total += os.lstat(os.path.join(parent, name)).st_blocks * 512
    return total
