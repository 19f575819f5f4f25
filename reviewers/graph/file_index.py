"""An index of a snapshot's paths, and path helpers, for turning a module's name into files."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from reviewers.git.snapshot import Snapshot, folders_above

_CACHED_ANSWERS = 1000
_MAX_TEXT_BYTES = 1_000_000


class _GroupedPaths(NamedTuple):
    by_folder: dict[str, list[str]]
    by_name: dict[str, list[str]]


class FileIndex:
    """Finds a snapshot's files by their folder or by the end of their path."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self.in_folder = lru_cache(_CACHED_ANSWERS)(self._in_folder)
        self.text = lru_cache(_CACHED_ANSWERS)(partial(unmasked_text, snapshot))  # never for showing

    def existing(self, *paths: str) -> list[str]:
        return [path for path in paths if path in self._snapshot]

    def is_folder(self, path: str) -> bool:
        return any(f"{folder}/".startswith(f"{path}/") for folder in self._files.by_folder)

    def ending_in(self, tail: str, near: str) -> list[str]:
        """The files whose path ends in `tail`, nearest first."""
        return _ending_in(self._files.by_name, tail, near)

    def in_folders_ending_in(self, tail: str, extensions: tuple[str, ...], near: str) -> list[str]:
        """The files of every folder whose path ends in `tail`, nearest first."""
        folders = _ending_in(self._folders_by_name, tail, near)
        return [path for folder in folders for path in self.in_folder(folder, extensions)]

    def above(self, path: str, *names: str) -> Iterator[str]:
        """The files of these names in the folders that hold `path`, nearest first."""
        for folder in folders_above(path):
            yield from self.existing(*(join(folder, name) for name in names))

    def _in_folder(self, folder: str, extensions: tuple[str, ...]) -> list[str]:
        return [path for path in self._files.by_folder.get(folder, ()) if path.endswith(extensions)]

    @cached_property
    def _files(self) -> _GroupedPaths:
        by_folder = defaultdict(list)
        by_name = defaultdict(list)
        for path in self._snapshot.paths:
            folder, _, name = path.rpartition("/")
            by_folder[folder].append(path)
            by_name[name].append(path)
        return _GroupedPaths(by_folder, by_name)

    @cached_property
    def _folders_by_name(self) -> dict[str, list[str]]:
        folders = defaultdict(list)
        for folder in self._files.by_folder:
            folders[posixpath.basename(folder)].append(folder)
        return folders


def _ending_in(by_name: dict[str, list[str]], tail: str, near: str) -> list[str]:
    same_name = by_name.get(posixpath.basename(tail), ())
    return nearest_first((path for path in same_name if f"/{path}".endswith(f"/{tail}")), near)


def unmasked_text(snapshot: Snapshot, path: str) -> str:
    """A file's first megabyte, secrets and all: for skimming and for manifests, never for showing."""
    content = snapshot.raw(path) or b""
    return content[:_MAX_TEXT_BYTES].decode(errors="replace")


def join(*parts: str) -> str:
    """Join and normalise a path. The repository's root is the empty string."""
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def stem(path: str) -> str:
    """A file's name up to its first dot."""
    return posixpath.basename(path).partition(".")[0]


def module_word(path: str) -> str:
    """The word that any import of this file must contain."""
    named_by_folder = stem(path) in ("index", "__init__", "mod", "lib") or path.endswith(".go")
    return posixpath.basename(posixpath.dirname(path)) if named_by_folder else stem(path)


def nearest_first(paths: Iterable[str], origin: str) -> list[str]:
    """Sort paths by how many folders they share with `origin`, and then by depth."""
    origin_parts = origin.split("/")

    def distance(path: str) -> tuple[int, int, str]:
        parts = path.split("/")
        shared = posixpath.commonprefix([origin_parts, parts])
        return -len(shared), len(parts), path

    return sorted(paths, key=distance)
