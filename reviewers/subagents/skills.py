"""The tools with which an agent lists skills and loads one by name."""

from collections.abc import Sequence

from reviewers.agent import brief
from reviewers.agent.tools.tool import Tool, ToolError
from reviewers.base.config import Skill
from reviewers.base.text import shorten
from reviewers.subagents.state import SubagentState

_SKILL_CHARACTERS = 12_000
_DESCRIPTION_CHARACTERS = 250
_MAX_SKILLS_IN_BRIEF = 20


class ListSkills(Tool[SubagentState]):
    """List the skills."""

    tool_name = "list_skills"

    def run(self, state: SubagentState) -> str:
        return "\n".join(map(_catalog_row, state.context.config.skills))


class UseSkill(Tool[SubagentState]):
    """Load a skill by its exact name."""

    tool_name = "use_skill"

    name: str

    def run(self, state: SubagentState) -> str:
        if skill := self._find(state):
            return shorten(skill.text, _SKILL_CHARACTERS)
        # Only the first miss is a refusal, so that the run's record notes it once.
        if self.name in state.missing_skills:
            return "Go on without it."
        state.missing_skills.add(self.name)
        raise ToolError("No skill has that exact name. Go on without it.")

    def guidance(self, state: SubagentState) -> str | None:
        skill = self._find(state)
        return skill.source if skill else None

    def _find(self, state: SubagentState) -> Skill | None:
        return next((skill for skill in state.context.config.skills if skill.name == self.name), None)


def skills_section(skills: Sequence[Skill]) -> str:
    """The part of a brief that says which skills there are."""
    advice = "If a skill fits this work, load it first with `use_skill`; its text is then a rule too."
    return brief.section("rules", advice, *map(_catalog_row, skills[:_MAX_SKILLS_IN_BRIEF]))


def _catalog_row(skill: Skill) -> str:
    return f"{skill.name}: {shorten(skill.description, _DESCRIPTION_CHARACTERS)}"
