"""The instruction files that teams already keep for their coding tools."""

import posixpath
import re
from contextlib import suppress

from reviewers.base.config import Instruction
from reviewers.change.change import Change
from reviewers.git.snapshot import SYMLINK, Snapshot, folders_above
from reviewers.rules.globs import items_in, patterns_of

_IN_ANY_FOLDER = ("REVIEW.md", ".cursor/BUGBOT.md", "AGENTS.md", "CLAUDE.md")
_COPILOT = re.compile(r"\.github/(copilot-instructions|instructions/.+\.instructions)\.md")
_FRONT_MATTER = re.compile(r"\A---\s*\n(.*?)^---\s*$", re.DOTALL | re.MULTILINE)


def instruction_files(change: Change) -> list[Instruction]:
    trusted, found = change.trusted, list[Instruction]()
    for folder in sorted({folder for file in change.files for folder in folders_above(file.path)}):
        globs = ("/" + re.sub(r"[][*?\\]", r"\\\g<0>", folder) + "/",) if folder else ()
        sources = (posixpath.join(folder, name) for name in _IN_ANY_FOLDER)
        found += [Instruction(path, read_text(trusted, path), globs) for path in sources if path in trusted]
    for path in filter(_COPILOT.fullmatch, trusted.paths):
        header, text = split_front_matter(read_text(trusted, path))
        found.append(Instruction(path, text, globs_under("applyTo", header)))
    # CLAUDE.md is often a copy of AGENTS.md, or a link to it.
    return list({(rule.text, rule.globs): rule for rule in reversed(found) if rule.text}.values())[::-1]


def read_text(snapshot: Snapshot, path: str) -> str:
    """A link is followed once, inside the snapshot."""
    entry = snapshot.entry(path)
    if entry and entry.mode == SYMLINK:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), "".join(snapshot.lines(path))))
    return "\n".join(line.rstrip() for line in snapshot.lines(path)).removeprefix("\ufeff").strip()


def split_front_matter(text: str) -> tuple[str, str]:
    match = _FRONT_MATTER.match(text)
    return (match[1], text[match.end() :].strip()) if match else ("", text)


def field_of(name: str, header: str) -> str:
    """One front matter value as text. Real headers are often not valid YAML (`applyTo: **/*.ts`)."""
    match = re.search(rf"^{name}:(.*(?:\n[ \t-].*)*)", header, re.MULTILINE)
    return match[1].strip() if match else ""


def globs_under(name: str, header: str) -> tuple[str, ...]:
    listed = re.sub(r"^\s*- |['\"]", "", field_of(name, header).strip("[]"), flags=re.MULTILINE)
    patterns: list[str] = []
    for glob in items_in(listed):
        with suppress(ValueError):  # another tool's file must not stop reviews
            patterns += patterns_of(glob)
    return tuple(patterns)
