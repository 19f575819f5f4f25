"""Which files a package manager put into the repository, by the manifest that it keeps among them."""

import re
from functools import cached_property
from typing import NamedTuple

from reviewers.git.snapshot import Snapshot, folders_above


class _Manager(NamedTuple):
    folder: str  # the name of the folder that it fills
    manifest: str  # in that folder; it names every package
    own_files: tuple[str, ...] = ()  # how the paths begin of what it writes there beside the packages


_MANAGERS = (
    _Manager("vendor", "modules.txt"),
    _Manager("vendor", "composer/installed.json", ("composer/", "bin/", "autoload")),
    _Manager("node_modules", ".package-lock.json", (".bin/",)),
    _Manager("Pods", "Manifest.lock", ("Pods.xcodeproj/", "Target Support", "Headers/", "Local Podspecs/")),
)
_PACKAGE_NAME = re.compile(r"(?:node_modules/)?([\w@./~+-]+)")
# Cargo keeps a manifest in each crate, and none for the whole folder.
_CRATE = re.compile(r"((?:.*/)?vendor/)[^/]+/")
_CRATE_MANIFEST = ".cargo-checksum.json"


class VendoredFolders:
    """The folders of one snapshot that a package manager fills."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._packages: dict[str, frozenset[str]] = {}

    def manifest_of(self, path: str) -> str | None:
        """The manifest that accounts for a file, if one does."""
        for folder, manager in _possible_managers(path):
            manifest = f"{folder}/{manager.manifest}"
            inner_path = path.removeprefix(f"{folder}/")
            is_own_file = inner_path.startswith((manager.manifest, *manager.own_files))
            if manifest in self._snapshot and (is_own_file or self._lists(manifest, inner_path)):
                return manifest
        crate = _CRATE.match(path)
        if crate and crate[0] + _CRATE_MANIFEST in self._snapshot:
            return crate[0] + _CRATE_MANIFEST
        return None

    def has(self, manifest: str) -> bool:
        """Whether the snapshot has this manifest or, for a crate's, one in the same vendored folder."""
        return manifest in self._snapshot or _folder_of_crates(manifest) in self._folders_of_crates

    def _lists(self, manifest: str, inner_path: str) -> bool:
        if manifest not in self._packages:
            self._packages[manifest] = frozenset(_PACKAGE_NAME.findall(self._snapshot.text(manifest)))
        return not self._packages[manifest].isdisjoint(folders_above(inner_path))

    @cached_property
    def _folders_of_crates(self) -> set[str]:
        return {folder for path in self._snapshot.paths if (folder := _folder_of_crates(path))}


def _possible_managers(path: str) -> list[tuple[str, _Manager]]:
    return [
        (folder, manager)
        for folder in folders_above(path)
        for manager in _MANAGERS
        if folder.rpartition("/")[2] == manager.folder
    ]


def _folder_of_crates(manifest: str) -> str | None:
    crate = _CRATE.fullmatch(manifest.removesuffix(_CRATE_MANIFEST))
    return crate[1] if crate else None
