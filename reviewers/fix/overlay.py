"""Edits over the head snapshot, in memory. Nothing leaves it until the whole fix is accepted."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import unified_diff

from pathspec import GitIgnoreSpec

from reviewers.agent.tools.tool import ToolError
from reviewers.base.secrets import MASK, find_secrets, mask
from reviewers.base.text import split_lines
from reviewers.change.change import Change
from reviewers.change.load import load_change
from reviewers.git.resolve import Revisions
from reviewers.git.snapshot import SUBMODULE, SYMLINK, Snapshot, folders_above
from reviewers.git.write import patch_to, tree_with
from reviewers.guard.situation import Action

MAX_FILES, MAX_DIFF_CHARACTERS = 30, 30_000


class WriteScope:
    def __init__(self, globs: Sequence[str]) -> None:
        self.globs = [glob.removeprefix("./").lstrip("/") for glob in globs]
        self.rivals: list[WriteScope] = []
        try:
            self._spec = GitIgnoreSpec.from_lines(f"/{glob}" for glob in self.globs)
        except ValueError as error:
            raise ToolError("A write_scope is not a valid glob.") from error

    def covers(self, path: str) -> bool:
        return path in self.globs or self._spec.match_file(path)

    def overlaps(self, other: "WriteScope", paths: Iterable[str]) -> bool:
        return any(self.covers(path) and other.covers(path) for path in (*self.globs, *other.globs, *paths))

    def permits(self, path: str) -> bool:
        """Two globs can meet in a file that does not exist yet; then it is neither's."""
        return self.covers(path) and not any(rival.covers(path) for rival in self.rivals)


@dataclass
class Overlay:
    head: Snapshot
    actions: list[Action] = field(default_factory=list)  # replaying these rebuilds it
    held: list[Action] = field(default_factory=list)  # staged, but waiting for a writer's confirmation
    blocked: list[str] = field(default_factory=list)  # what the guard did not let through, and why
    files: dict[str, bytes | None] = field(default_factory=dict)

    def raw(self, path: str) -> bytes | None:
        return self.files[path] if path in self.files else self.head.raw(path)

    def lines(self, path: str) -> list[str]:
        if path not in self.files:
            return self.head.lines(path)
        return split_lines(mask((self.files[path] or b"").decode(errors="replace")))

    def result_of(self, action: Action) -> bytes | None:
        """What the file would hold. Bytes outside the edit, and the file's line ends, stay as they are."""
        content = self.raw(action.target)
        self._vet_path(action.target)
        if action.kind == "write" and not action.replaces:
            if content:
                raise ToolError("That file exists: use edit_file.")
            return action.detail.encode()
        if content is None:
            raise ToolError("That file does not exist.")
        if action.kind == "delete":
            return None
        # Matching the masked text first keeps an edit from probing a secret.
        if _plain(action.replaces) not in self._text(action.target):
            raise ToolError("`old` is not in the file. Copy it exactly, without line numbers.")
        return _edited(content, _plain(action.replaces), _plain(action.detail))

    def in_whole_lines(self, action: Action) -> Action:
        """What the guard judges: an edit of a few characters can turn a line into anything."""
        self.result_of(action)  # one that cannot apply is not worth a verdict
        if not action.replaces:
            return action
        above, old, below = self._text(action.target).partition(_plain(action.replaces))
        start, new = above.rpartition("\n")[2], _plain(action.detail)
        end = "" if old.endswith("\n") and new[-1:] in ("", "\n") else below.partition("\n")[0]
        return replace(action, detail=start + new + end, replaces=start + old + end)

    def _text(self, path: str) -> str:
        return _plain("".join(f"{line}\n" for line in self.lines(path)))

    def apply(self, action: Action) -> None:
        self.files[action.target] = self.result_of(action)
        self.actions.append(action)

    @property
    def changed(self) -> dict[str, bytes | None]:
        return {path: content for path, content in self.files.items() if content != self.head.raw(path)}

    def as_change(self) -> Change:
        """From the head to the head with these edits."""
        revision = self.head.revision
        return load_change(self.head, Revisions(revision, tree_with(self.head, self.changed), revision, 0))

    def patch(self) -> bytes:
        return patch_to(self.head, tree_with(self.head, self.changed))

    def publishable_patch(self) -> tuple[str, bool]:
        """The patch as text with no secret in it, and whether that still applies."""
        shown, patch = self.shown(), self.patch()
        text = shown if MASK in shown else mask(patch.decode(errors="replace"))
        return text, text.encode() == patch and "\r" not in text

    def shown(self) -> str:
        """The masked diff of every changed file, whatever a review would skip."""
        return "\n".join(
            "\n".join(unified_diff(self.head.lines(path), self.lines(path), path, path, lineterm=""))
            or f"{path} (empty)"
            for path in self.changed
        )

    def _vet_path(self, path: str) -> None:
        entry, parts = self.head.entry(path), path.lower().split("/")
        if (
            path != posixpath.normpath(path)
            or {".git", "..", "", "."} & set(parts)
            or "\\" in path
            or not path.isprintable()
        ):
            raise ToolError("That is not a path that a fix may write.")
        if (entry and entry.mode in (SYMLINK, SUBMODULE)) or self.head.withholds(path):
            raise ToolError("Links, submodules, and key, env and git-ignored files cannot be changed.")
        taken = {*self.head.paths, *self.files} if not entry else set()
        if any(folder in taken for folder in folders_above(path)) or any(
            p.startswith(f"{path}/") for p in taken
        ):
            raise ToolError("A file or folder of that name is in the way.")
        if path not in self.files and len(self.files) >= MAX_FILES:
            raise ToolError(f"A fix may change at most {MAX_FILES} files.")


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").removeprefix("\ufeff")


def _edited(content: bytes, old: str, new: str) -> bytes:
    before = content.decode(errors="replace")
    if before.encode() != content and not (old + new).isascii():
        raise ToolError("That file is not UTF-8: keep `old` and `new` to ASCII.")
    matches = list(re.finditer(rb"\r?\n".join(map(re.escape, old.encode().split(b"\n"))), content))
    if len(matches) != 1:
        raise ToolError("`old` must occur exactly once, and hold no secret.")
    start, end = matches[0].span()
    line_end = content.find(b"\n", start)
    crlf = content[line_end - 1 : line_end] == b"\r" if line_end >= 0 else b"\r\n" in content
    result = content[:start] + new.replace("\n", "\r\n" if crlf else "\n").encode() + content[end:]
    if _unmasks(before, result.decode(errors="replace")):
        raise ToolError("That edit would uncover a secret. Leave those lines alone.")
    return result


def _unmasks(before: str, after: str) -> bool:
    """Some secrets are known only by the words around them."""
    hidden = {secret.value for secret in find_secrets(before)}
    return any(mask(after).count(value) > mask(before).count(value) for value in hidden)
