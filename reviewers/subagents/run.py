"""Giving a subagent the repository's skills and the operator's outside tools, where there are any."""

from collections.abc import Iterator
from typing import Any

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.loop import Agent
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import Tool, ToolError
from reviewers.base.config import Skill
from reviewers.base.text import shorten
from reviewers.guard.guard import Guard
from reviewers.guard.situation import Action, Environment, SourcedText
from reviewers.llm.model import Model

_SKILL_CHARACTERS, _RESULT_CHARACTERS = 12_000, 8000
_SKILLS_IN_PROMPT = 20


class ListSkills(Tool):
    """List the skills."""

    def run(self, state: AgentState) -> str:
        return "\n".join(map(_listed, state.skills))


class UseSkill(Tool):
    """Load a skill by its exact name."""

    name: str

    def run(self, state: AgentState) -> str:
        if skill := self._skill(state):
            return shorten(skill.text, _SKILL_CHARACTERS)
        if self.name in state.missed_skills:
            return "Go on without it."
        state.missed_skills |= {self.name}
        raise ToolError("No skill has that exact name. Go on without it.")  # the run's record keeps refusals

    def guidance(self, state: AgentState) -> str | None:
        return skill.source if (skill := self._skill(state)) else None

    def _skill(self, state: AgentState) -> Skill | None:
        return next((skill for skill in state.skills if skill.name == self.name), None)


class CallOutside(Tool):
    """Call one of the read-only outside tools."""

    tool: str
    arguments: dict[str, Any]

    async def serve(self, state: AgentState) -> str:
        assert state.guard, "`run_agent` gives every state one"
        # Not JSON: its escapes would hide a secret that follows a line break.
        arguments = "\n".join(_spelled_out("arguments", self.arguments))
        verdict = await state.guard.judge(Action("call", self.tool, arguments))
        if verdict.outcome != "allowed":
            raise ToolError(f"Blocked: {verdict.reason}.")
        tool = next(tool for tool in state.guard.context.config.mcp_tools if tool.name == self.tool)
        return brief.section(
            "fact", shorten(await tool.call(self.arguments), _RESULT_CHARACTERS) or "(empty)"
        )


def _spelled_out(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield key
            yield from _spelled_out(key, item)
    else:
        yield f'{name}: "{value}"'


def guard_for(context: AgentContext, *history: SourcedText) -> Guard:
    config, change = context.config, context.change
    tools = frozenset(tool.name for tool in config.mcp_tools)
    environment = Environment(config.guard_policy, frozenset(change.by_path), tools)
    return Guard(
        context,
        environment,
        (SourcedText("fact", change.description), *history) if change.description else history,
    )


async def run_agent(
    context: AgentContext, name: str, role: Role, model: Model, state: AgentState, budget: Budget, text: str
) -> Tool:
    """Run a subagent to its conclusion. With no skill and no outside tool, nothing is added to its prompt."""
    config, parts = context.config, []
    state.skills = config.skills
    state.rules |= {skill.source for skill in state.skills}
    state.guard, state.budget = state.guard or guard_for(context), budget
    if state.skills and budget.rounds > 1:
        role = role.having(ListSkills, UseSkill)
        advice = "If a skill fits this work, load it first with `use_skill`; its text is then a rule too."
        parts.append(brief.section("rules", advice, *map(_listed, state.skills[:_SKILLS_IN_PROMPT])))
    if config.mcp_tools and budget.rounds > 1:
        role = role.having(CallOutside)
        parts.append(
            brief.section(
                "outside_tools", *dict.fromkeys(t for o in config.mcp_tools for t in (o.notes, o.usage))
            )
        )
    return await Agent(name, role, model, state, budget, context).run(brief.join(*parts, text))


def _listed(skill: Skill) -> str:
    return f"{skill.name}: {shorten(skill.description, 250)}"
