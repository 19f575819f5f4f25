"""Answering a maintainer's question about a change, or about one finding."""

from asyncio import to_thread
from collections.abc import Sequence

from reviewers.agent import brief
from reviewers.agent.budget import Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.roles import ANSWERER
from reviewers.agent.state import AgentState
from reviewers.base.text import shorten
from reviewers.findings.excerpts import cited_code
from reviewers.findings.finding import Finding
from reviewers.findings.relocate import relocate
from reviewers.review.tools import Answer
from reviewers.subagents.dispatch import Dispatch
from reviewers.subagents.run import run_agent

ANSWER_TOKENS = 80_000
THREAD_MESSAGES = 6
_DIFF_CHARACTERS = 40_000
_MESSAGE_CHARACTERS = 4000


async def answer(
    context: AgentContext, question: str, finding: Finding | None = None, thread: Sequence[str] = ()
) -> Answer:
    """Raises `Stopped` if the model gives none."""
    change, limits = context.change, context.config.limits
    state = AgentState(change, context.graph, named={finding.path} if finding else set())
    text = await to_thread(_brief, context, question, finding, thread)
    budget = Budget(min(ANSWER_TOKENS, limits.review_tokens), limits.rounds, limits.seconds)
    reply = await run_agent(
        context, "answerer", ANSWERER.having(Dispatch), context.models.capable, state, budget, text
    )
    assert isinstance(reply, Answer)
    return reply


def _brief(context: AgentContext, question: str, finding: Finding | None, thread: Sequence[str]) -> str:
    change, config = context.change, context.config
    if finding:
        placed = relocate(finding, change)
        code = cited_code(change, [placed]) if placed else [f"This code has since changed:\n{finding.code}"]
        subject = brief.join(
            brief.section("code", *code),
            brief.section(
                "your_finding", f"{brief.place(placed or finding)} {finding.title}: {finding.body}"
            ),
        )
    else:
        subject = brief.diff_within(change, min(_DIFF_CHARACTERS, context.models.capable.context_tokens))
    paths = [finding.path] if finding else list(change.by_path)
    return brief.join(
        brief.description(change),
        brief.rules(config, config.instructions_for(*paths)),
        subject,
        brief.section(
            "earlier_in_thread", *(shorten(message, 1000) for message in thread[-THREAD_MESSAGES:])
        ),
        brief.section("question", shorten(question, _MESSAGE_CHARACTERS)),
    )
