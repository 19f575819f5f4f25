"""Running an agent with whatever skills and MCP tools are configured."""

from typing import TypeVar

from reviewers.agent import brief
from reviewers.agent.loop import Agent
from reviewers.agent.roles import ResultT, Role
from reviewers.llm.model import Model
from reviewers.subagents.mcp import CallMcpTool, mcp_tools_section
from reviewers.subagents.skills import ListSkills, UseSkill, skills_section
from reviewers.subagents.state import SubagentState

SubagentStateT = TypeVar("SubagentStateT", bound=SubagentState)


async def run_agent(
    name: str, role: Role[SubagentStateT, ResultT], model: Model, state: SubagentStateT, text: str
) -> ResultT:
    """Run an agent on the brief `text` and return its conclusion. Raises `AgentStopped` if it has none.

    With no skill and no MCP tool, or no round in which to use one, its requests gain nothing.
    """
    config = state.context.config
    can_look_up = state.budget.rounds > 0
    sections = []
    if config.skills and can_look_up:
        role = role.with_tools(ListSkills, UseSkill)
        sections.append(skills_section(config.skills))
    if config.mcp_tools and can_look_up:
        role = role.with_tools(CallMcpTool)
        sections.append(mcp_tools_section(config.mcp_tools))
    return await Agent(name, role, model, state).run(brief.join(*sections, text))
