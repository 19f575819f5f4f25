"""Skills: folders with a SKILL.md. They are text; their scripts never run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from reviewers.base.config import Config, Instruction, Skill
from reviewers.git.snapshot import Snapshot
from reviewers.rules.instructions import header_field, header_globs, read_text, split_front_matter

_IN_REPOSITORY = re.compile(r"\.(agents|claude|github)/skills/[^/]+/SKILL\.md")
_MAX_SKILLS = 100


def with_skills(config: Config, trusted: Snapshot) -> Config:
    """Add the built-in skills and the repository's to the operator's, which `config.skills` holds.

    Of skills with one name, the repository's wins, then the operator's.

    Skills with paths become instructions for those paths, so code loads them and no round is spent.
    Only the others are left to load by name, so one whose paths do not match costs nothing.
    """
    paths = list(filter(_IN_REPOSITORY.fullmatch, trusted.paths))[:_MAX_SKILLS]
    in_repository = [
        _parse_skill(PurePosixPath(path).parent.name, read_text(trusted, path)) for path in paths
    ]
    candidates = (*_built_in_skills(), *config.skills, *in_repository)
    skills = {skill.name: skill for skill in candidates if skill.text}.values()
    by_path = (Instruction(skill.source, skill.text, skill.globs) for skill in skills if skill.globs)
    by_name = tuple(skill for skill in skills if not skill.globs)
    return replace(config, skills=by_name, instructions=(*config.instructions, *by_path))


def read_skills(folder: Path) -> tuple[Skill, ...]:
    """Read the skills in a folder on disk."""
    files = sorted(folder.glob("*/SKILL.md"))
    return tuple(_parse_skill(file.parent.name, file.read_text("utf-8-sig", "replace")) for file in files)


@cache
def _built_in_skills() -> Sequence[Skill]:
    return read_skills(Path(__file__).with_name("builtin_skills"))


def _parse_skill(folder: str, content: str) -> Skill:
    header, text = split_front_matter(content)
    name = _one_line_field("name", header)[:64] or folder
    description = _one_line_field("description", header)
    return Skill(name, description, text, header_globs("paths", header))


def _one_line_field(name: str, header: str) -> str:
    """A front matter value on one line, without YAML's block marker or quotes."""
    words = header_field(name, header).lstrip(">|-").split()
    return " ".join(words).strip("'\"")
