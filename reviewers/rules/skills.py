"""Skills: folders with a SKILL.md. They are text; their scripts never run."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path, PurePosixPath

from reviewers.base.config import Config, Instruction, Skill
from reviewers.git.snapshot import Snapshot
from reviewers.rules.instructions import field_of, globs_under, read_text, split_front_matter

_IN_REPOSITORY = re.compile(r"\.(agents|claude|github)/skills/[^/]+/SKILL\.md")
_MAX_SKILLS = 100


def with_skills(config: Config, trusted: Snapshot) -> Config:
    """`config.skills` are the operator's. A repository's skill replaces one of the same name.

    Skills with paths become instructions for those paths, so code loads them and no round is spent.
    Only the others are left to load by name, so one whose paths do not match costs nothing.
    """
    paths = list(filter(_IN_REPOSITORY.fullmatch, trusted.paths))[:_MAX_SKILLS]
    own = [_parse(PurePosixPath(path).parent.name, read_text(trusted, path)) for path in paths]
    skills = {skill.name: skill for skill in (*_built_in(), *config.skills, *own) if skill.text}.values()
    by_path = (Instruction(skill.source, skill.text, skill.globs) for skill in skills if skill.globs)
    by_name = tuple(skill for skill in skills if not skill.globs)
    return replace(config, skills=by_name, instructions=(*config.instructions, *by_path))


def skills_in(folder: Path) -> tuple[Skill, ...]:
    files = sorted(folder.glob("*/SKILL.md"))
    return tuple(_parse(file.parent.name, file.read_text("utf-8-sig", "replace")) for file in files)


@cache
def _built_in() -> Sequence[Skill]:
    return skills_in(Path(__file__).with_name("builtin_skills"))


def _parse(folder: str, content: str) -> Skill:
    header, text = split_front_matter(content)
    name, description = (
        " ".join(field_of(key, header).lstrip(">|-").split()).strip("'\"") for key in ("name", "description")
    )
    return Skill(name[:64] or folder, description, text, globs_under("paths", header))
