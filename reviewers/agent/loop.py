"""The tool loop. Every role runs in it."""

import asyncio
import json
import re
import sys
from collections import Counter
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from typing import Literal

from pydantic import ValidationError

from reviewers.agent.budget import MIN_OUTPUT_TOKENS, Budget
from reviewers.agent.context import AgentContext
from reviewers.agent.events import AgentEnded, AgentStarted, Found, RoundEnded, Spent, ToolUse
from reviewers.agent.roles import Role
from reviewers.agent.state import AgentState
from reviewers.agent.tools.tool import Tool, ToolError, ToolForbidden, spec_of
from reviewers.base.errors import InputError
from reviewers.base.secrets import mask
from reviewers.base.text import CHARACTERS_PER_TOKEN, shorten, tokens_in
from reviewers.llm.model import Model, ModelError, ModelReply, ModelRequest, Prompt, ToolCall

_NARROW = "Most of your budget is spent: check only what matters most, then conclude."
_LAST = "This is your last round: report and conclude now."
_NO_CALL = "Your reply held no tool call, so it was not read. Answer through the tools only."
_CUT_OFF = "Your reply was cut off at the output limit. Send what is still missing, briefly."
_READ_TOKENS_A_ROUND = 12_000
_RECORDED_CHARACTERS = 300
_JSON_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})')


class AgentStopped(Exception):
    """The subagent ended without concluding. The message is fit to publish."""


@dataclass
class _Answer:
    call: ToolCall
    text: str = ""
    refusal: Exception | None = None
    guidance: str | None = None

    @property
    def needs_repair(self) -> bool:
        return self.refusal is not None and not isinstance(self.refusal, ToolForbidden)

    def as_recorded(self) -> ToolUse:
        # JSON's escapes would hide a secret that follows a line break.
        arguments = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), self.call.arguments)
        name, arguments = (shorten(mask(text), _RECORDED_CHARACTERS) for text in (self.call.name, arguments))
        return ToolUse(name, arguments, mask(self.text) if self.refusal else None, self.guidance)


class Agent:
    def __init__(
        self, name: str, role: Role, model: Model, state: AgentState, budget: Budget, context: AgentContext
    ):
        self.name, self.role, self.model = name, role, model
        self.state, self.budget, self.context = state, budget, context
        self._tools = {spec_of(tool).name: tool for tool in role.tools}
        self._turns: list[Prompt | ModelReply] = []
        self._size = tokens_in(role.prompt + json.dumps([asdict(spec_of(tool)) for tool in role.tools]))
        self._repeats = Counter[ToolCall]()
        self._unrepaired = 0
        self._was_told = False

    async def run(self, brief: str) -> Tool:
        """Work until the role's concluding tool is called, and return that call."""
        tier: Literal["capable", "fast"] = "capable" if self.model is self.context.models.capable else "fast"
        self.context.emit(AgentStarted(self.name, tier, self.model.name))
        try:
            conclusion = await self._work(Prompt(brief))
        except BaseException as error:
            self.context.emit(AgentEnded(self.name, _failure(error)))
            raise
        self.context.emit(AgentEnded(self.name, None))
        return conclusion

    async def _work(self, prompt: Prompt) -> Tool:
        try:
            async with asyncio.timeout(self.budget.seconds_left):
                while not self.state.conclusion:
                    prompt = await self._round(prompt)
        except TimeoutError as error:
            raise AgentStopped(f"it timed out after {self.budget.seconds:g} s") from error
        except ModelError as error:
            raise AgentStopped(str(error)) from error
        return self.state.conclusion

    async def _round(self, prompt: Prompt) -> Prompt:
        if self.budget.rounds_used >= self.budget.rounds:
            raise AgentStopped(f"the model did not finish within {self.budget.rounds} rounds")
        self._size += tokens_in(prompt.text) + sum(tokens_in(text) + 15 for _, text in prompt.results) + 30
        last = self.budget.is_last_round(self._size, self.model.context_tokens)
        warning = _LAST if last else _NARROW if self.budget.is_running_low(self._size) else None
        offered = {name: tool for name, tool in self._tools.items() if tool.reports or not last}
        text = "\n\n".join(filter(None, [prompt.text, warning]))
        self._turns.append(Prompt(mask(text), tuple((call, mask(result)) for call, result in prompt.results)))

        reply = await self._ask(list(offered.values()))
        self._repeats.update({replace(call, id="") for call in reply.calls})  # once a round: warn, then stop
        found_before, accepted_before = len(self.state.findings), self.state.accepted
        answers = await self._serve(reply, offered)
        uses = tuple(answer.as_recorded() for answer in answers)
        self.context.emit(RoundEnded(self.name, self.budget.rounds_used, uses, warning))
        for finding in self.state.findings[found_before:]:
            self.context.emit(Found(self.name, finding))

        note = self._judge(reply, answers, accepted=self.state.accepted - accepted_before)
        repeats = max(self._repeats.values(), default=0)
        if repeats >= self.context.config.limits.repeat_stop and not self.state.conclusion:
            raise AgentStopped("the model kept repeating the same tool call")
        return Prompt(note, tuple((answer.call, answer.text) for answer in answers))

    async def _ask(self, tools: list[type[Tool]]) -> ModelReply:
        output = self.budget.reserve(self._size, self.model.context_tokens)
        if output is None:
            full = self.model.context_tokens < self.budget.tokens_left
            raise AgentStopped(
                "it does not fit the model's context" if full else "its share of the token ceiling ran out"
            )
        specs = [spec_of(tool) for tool in tools]
        reply = await self.model.reply(
            ModelRequest(
                self.role.prompt, tuple(self._turns), specs, self._size, output, self.budget.seconds_left
            )
        )
        self.budget.spent += reply.usage.tokens - self._size - output
        self.context.emit(Spent(self.name, reply.usage))
        self._turns.append(reply)
        self._size = max(self._size, reply.usage.input_tokens) + reply.size
        return reply

    async def _serve(self, reply: ModelReply, offered: dict[str, type[Tool]]) -> list[_Answer]:
        affordable = (
            min(self.budget.tokens_left, self.model.context_tokens) - self._size - 2 * MIN_OUTPUT_TOKENS
        )
        room = min(_READ_TOKENS_A_ROUND, affordable) * CHARACTERS_PER_TOKEN
        answers = []
        for call in reply.calls:
            answer, limit = _Answer(call), max(room, 400)
            try:
                tool = self._parse(call, offered)
                if room <= 0 and not tool.reports:
                    raise ToolError("Not run: this round has read as much as the budget allows.")
                text, answer.guidance = await tool.serve(self.state), tool.guidance(self.state)
                limit = sys.maxsize if tool.read_whole else limit
            except (ToolError, InputError) as refusal:
                text, answer.refusal = str(refusal), refusal
            if self._repeats[replace(call, id="")] >= self.context.config.limits.repeat_warn:
                text = "You have made this exact call before; repeating it will end your work.\n" + text
            answer.text = shorten(text, limit)
            answers.append(answer)
            room -= len(text)
        return answers

    def _parse(self, call: ToolCall, offered: dict[str, type[Tool]]) -> Tool:
        if call.name not in offered:
            raise ToolError(f"No such tool now. You have: {', '.join(offered)}.")
        try:
            return offered[call.name].model_validate_json(call.arguments or "{}")
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, e['loc']))} {e['msg']}".strip() for e in error.errors()[:3])
            raise ToolError(f"Invalid arguments: {'; '.join(problems)}.") from error

    def _meant(self, call: ToolCall) -> type[Tool] | None:
        """A finding sent to `report_findings` is a rejected finding too."""
        return next((self._tools[name] for name in get_close_matches(call.name.lower(), self._tools)), None)

    def _judge(self, reply: ModelReply, answers: list[_Answer], accepted: int) -> str:
        """Hold back a conclusion that would hide lost work. A model is told of a fault once."""
        refused = [self._meant(answer.call) for answer in answers if answer.needs_repair]
        rejected = sum(bool(tool and tool.reports and not tool.concludes) for tool in refused)
        self._unrepaired = max(rejected, self._unrepaired - accepted)
        if reply.cut_off:
            fault, note = "the model's reply filled the output cap", _CUT_OFF
        elif not reply.calls:
            fault, note = "the model answered in prose instead of calling tools", _NO_CALL
        elif rejected or (self._unrepaired and self.state.conclusion):
            fault, note = (
                "a rejected finding or edit was not repaired",
                "Repair what was rejected, then conclude.",
            )
        elif any(tool and tool.concludes for tool in refused):
            fault, note = "the model's conclusion was malformed", ""
        else:
            self._was_told = False
            return ""
        if self._was_told:
            raise AgentStopped(fault)
        self._was_told, self.state.conclusion = True, None
        return note


def _failure(error: BaseException) -> str:
    if isinstance(error, AgentStopped):
        return str(error)
    return f"it crashed ({type(error).__name__})" if isinstance(error, Exception) else "it was cancelled"
