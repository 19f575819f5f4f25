"""The tool loop that every role runs in: ask the model, run its tool calls, repeat until it concludes."""

import asyncio
import json
import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from typing import Generic, NamedTuple

from pydantic import ValidationError

from reviewers.agent import brief
from reviewers.agent.budget import MIN_OUTPUT_TOKENS
from reviewers.agent.events import AgentEnded, AgentStarted, RoundEnded, TokensSpent, ToolUse
from reviewers.agent.roles import ResultT, Role
from reviewers.agent.tools.tool import FinalTool, StateT, Tool, ToolError, ToolForbidden, spec_of
from reviewers.base.errors import InputError
from reviewers.base.secrets import mask
from reviewers.base.text import CHARACTERS_PER_TOKEN, estimate_tokens, shorten
from reviewers.llm.model import Model, ModelError, ModelReply, ModelRequest, Prompt, ToolCall

_RUNNING_LOW_WARNING = "Most of your budget is spent: check only what matters most, then conclude."
_LAST_ROUND_WARNING = "This is your last round: report and conclude now."
_REPEAT_WARNING = "You have made this exact call before; repeating it will end your work."

_READ_TOKENS_PER_ROUND = 12_000
_TURN_OVERHEAD_TOKENS = 30
_RESULT_OVERHEAD_TOKENS = 15
_MIN_RESULT_CHARACTERS = 400
_RECORDED_CHARACTERS = 300
_JSON_ESCAPE = re.compile(r'\\(["\\/bfnrt]|u[0-9a-fA-F]{4})')


class AgentStopped(Exception):
    """An agent ended without concluding. The message is fit to publish."""


class _ReplyFault(NamedTuple):
    """A reply that may have lost work. The model gets one chance to make up for it."""

    advice: str  # what the model is told
    failure: str  # why the agent stopped, if the reply before was at fault too


_CUT_OFF = _ReplyFault(
    advice="Your reply was cut off at the output limit. Send what is still missing, briefly.",
    failure="the model's reply filled the output cap",
)
_NO_TOOL_CALL = _ReplyFault(
    advice="Your reply held no tool call, so it was not read. Answer through the tools only.",
    failure="the model answered in prose instead of calling tools",
)
_REJECTED_WORK = _ReplyFault(
    advice="Repair what was rejected, then conclude.",
    failure="a rejected finding or edit was not repaired",
)
_MALFORMED_CONCLUSION = _ReplyFault(
    advice="",  # the tool's own refusal says what was wrong
    failure="the model's conclusion was malformed",
)


@dataclass
class _ToolResult:
    call: ToolCall
    text: str
    refusal: Exception | None = None
    guidance: str | None = None
    stays_whole: bool = False

    @property
    def needs_repair(self) -> bool:
        return self.refusal is not None and not isinstance(self.refusal, ToolForbidden)

    def as_recorded(self) -> ToolUse:
        # JSON's escapes would hide from the mask a secret that follows a line break.
        arguments = _JSON_ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), self.call.arguments)
        return ToolUse(
            name=shorten(mask(self.call.name), _RECORDED_CHARACTERS),
            arguments=shorten(mask(arguments), _RECORDED_CHARACTERS),
            refusal=mask(self.text) if self.refusal else None,
            guidance=self.guidance,
        )


class Agent(Generic[StateT, ResultT]):
    """One conversation with a model that plays a role."""

    def __init__(self, name: str, role: Role[StateT, ResultT], model: Model, state: StateT) -> None:
        self._name = name
        self._role = role
        self._model = model
        self._state = state
        self._context = state.context
        self._budget = state.budget

        tools: list[type[Tool[StateT]]] = [*role.tools, *role.final_tools]
        self._tools = {tool.tool_name: tool for tool in tools}
        specs = json.dumps([asdict(spec_of(tool)) for tool in tools])
        self._input_tokens = estimate_tokens(role.prompt + specs)  # an estimate for the next request
        self._turns: list[Prompt | ModelReply] = []

        self._rounds_with_call = Counter[ToolCall]()
        self._unrepaired = 0  # rejected findings and edits that no accepted one has replaced yet
        self._last_reply_was_at_fault = False

    async def run(self, text: str) -> ResultT:
        """Work from this brief until the model calls a final tool, and return that call.

        Raises `AgentStopped` if the model fails, misbehaves or runs out of budget.
        """
        is_capable = self._model is self._context.models.capable
        self._context.emit(AgentStarted(self._name, "capable" if is_capable else "fast", self._model.name))
        try:
            conclusion = await self._run_rounds(Prompt(text))
        except BaseException as error:
            self._context.emit(AgentEnded(self._name, _describe_failure(error)))
            raise
        self._context.emit(AgentEnded(self._name, failure=None))
        return conclusion

    async def _run_rounds(self, prompt: Prompt) -> ResultT:
        try:
            async with asyncio.timeout(self._budget.seconds_left):
                while True:
                    prompt = await self._run_round(prompt)
                    if isinstance(self._state.conclusion, self._role.final_tools):
                        return self._state.conclusion
        except TimeoutError as error:
            raise AgentStopped(f"it timed out after {self._budget.seconds:g} s") from error
        except ModelError as error:
            raise AgentStopped(str(error)) from error

    async def _run_round(self, prompt: Prompt) -> Prompt:
        """Send the prompt, run the tool calls in the reply, and return the next prompt."""
        if self._budget.rounds_used >= self._budget.rounds:
            raise AgentStopped(f"the model did not finish within {self._budget.rounds} rounds")
        self._input_tokens += _estimate_tokens(prompt)

        offered = self._tools
        warning = None
        if self._budget.is_last_round(self._input_tokens, self._model.context_tokens):
            offered = {name: tool for name, tool in self._tools.items() if tool.delivers_work}
            warning = _LAST_ROUND_WARNING
        elif self._budget.is_running_low(self._input_tokens):
            warning = _RUNNING_LOW_WARNING
        self._turns.append(_masked_prompt(prompt, warning))

        reply = await self._ask_model(offered)
        # Copies within one reply count once, so that a warning always comes before the stop.
        self._rounds_with_call.update({_without_id(call) for call in reply.calls})
        accepted_before = self._state.accepted
        results = await self._run_calls(reply, offered)
        uses = tuple(result.as_recorded() for result in results)
        self._context.emit(RoundEnded(self._name, self._budget.rounds_used, uses, warning))
        self._state.after_round(self._name)

        fault = self._find_fault(reply, results, accepted=self._state.accepted - accepted_before)
        self._handle_fault(fault)
        self._stop_if_repeating()
        advice = fault.advice if fault else ""
        return Prompt(advice, tuple((result.call, result.text) for result in results))

    async def _ask_model(self, offered: dict[str, type[Tool[StateT]]]) -> ModelReply:
        output_tokens = self._budget.reserve(self._input_tokens, self._model.context_tokens)
        if output_tokens is None:
            if self._model.context_tokens < self._budget.tokens_left:
                raise AgentStopped("it does not fit the model's context")
            raise AgentStopped("its share of the token ceiling ran out")
        request = ModelRequest(
            system=self._role.prompt,
            turns=tuple(self._turns),
            tools=[spec_of(tool) for tool in offered.values()],
            input_tokens=self._input_tokens,
            max_output_tokens=output_tokens,
            seconds_left=self._budget.seconds_left,
        )
        reply = await self._model.reply(request)
        self._budget.settle(reserved=self._input_tokens + output_tokens, used=reply.usage.tokens)
        self._context.emit(TokensSpent(self._name, reply.usage))
        self._turns.append(reply)
        self._input_tokens = max(self._input_tokens, reply.usage.input_tokens) + reply.size
        return reply

    async def _run_calls(
        self, reply: ModelReply, offered: dict[str, type[Tool[StateT]]]
    ) -> list[_ToolResult]:
        """Run a reply's calls in order, shortening their results to what the next request can afford."""
        next_request_limit = min(self._budget.tokens_left, self._model.context_tokens)
        affordable_tokens = next_request_limit - self._input_tokens - 2 * MIN_OUTPUT_TOKENS
        characters_left = min(_READ_TOKENS_PER_ROUND, affordable_tokens) * CHARACTERS_PER_TOKEN
        results = []
        for call in reply.calls:
            result = await self._run_call(call, offered, may_read=characters_left > 0)
            if self._rounds_with_call[_without_id(call)] >= self._context.config.limits.repeat_warn:
                result.text = f"{_REPEAT_WARNING}\n{result.text}"
            limit = max(characters_left, _MIN_RESULT_CHARACTERS)
            characters_left -= len(result.text)
            if not result.stays_whole:
                result.text = shorten(result.text, limit)
            results.append(result)
        return results

    async def _run_call(
        self, call: ToolCall, offered: dict[str, type[Tool[StateT]]], *, may_read: bool
    ) -> _ToolResult:
        try:
            tool = _parse_call(call, offered)
            if not may_read and not tool.delivers_work:
                raise ToolError("Not run: this round has read as much as the budget allows.")
            text = await tool.serve(self._state)
            guidance = tool.guidance(self._state)
        except (ToolError, InputError) as refusal:
            return _ToolResult(call, str(refusal), refusal)
        return _ToolResult(call, text, guidance=guidance, stays_whole=tool.result_stays_whole)

    def _find_fault(self, reply: ModelReply, results: list[_ToolResult], accepted: int) -> _ReplyFault | None:
        """Say whether a reply may have lost work, and keep count of the work that awaits repair."""
        rejected = 0
        conclusion_was_refused = False
        for result in results:
            tool = self._intended_tool(result.call) if result.needs_repair else None
            if tool and issubclass(tool, FinalTool):
                conclusion_was_refused = True
            elif tool and tool.delivers_work:
                rejected += 1
        self._unrepaired = max(rejected, self._unrepaired - accepted)

        if reply.cut_off:
            return _CUT_OFF
        if not reply.calls:
            return _NO_TOOL_CALL
        if rejected or (self._unrepaired and self._state.conclusion):
            return _REJECTED_WORK
        if conclusion_was_refused:
            return _MALFORMED_CONCLUSION
        return None

    def _intended_tool(self, call: ToolCall) -> type[Tool[StateT]] | None:
        """The tool with the closest name: a finding sent to `report_findings` is a rejected finding too."""
        names = get_close_matches(call.name.lower(), self._tools)
        return self._tools[names[0]] if names else None

    def _handle_fault(self, fault: _ReplyFault | None) -> None:
        """Discard a conclusion that would hide lost work, and stop at the second fault in a row."""
        if fault:
            if self._last_reply_was_at_fault:
                raise AgentStopped(fault.failure)
            self._state.conclusion = None
        self._last_reply_was_at_fault = fault is not None

    def _stop_if_repeating(self) -> None:
        repeats = max(self._rounds_with_call.values(), default=0)
        if repeats >= self._context.config.limits.repeat_stop and not self._state.conclusion:
            raise AgentStopped("the model kept repeating the same tool call")


def _parse_call(call: ToolCall, offered: dict[str, type[Tool[StateT]]]) -> Tool[StateT]:
    if call.name not in offered:
        raise ToolError(f"No such tool now. You have: {', '.join(offered)}.")
    try:
        return offered[call.name].model_validate_json(call.arguments or "{}")
    except ValidationError as error:
        problems = []
        for problem in error.errors()[:3]:
            argument = ".".join(map(str, problem["loc"]))
            problems.append(f"{argument} {problem['msg']}".strip())
        raise ToolError(f"Invalid arguments: {'; '.join(problems)}.") from error


def _estimate_tokens(prompt: Prompt) -> int:
    results = sum(estimate_tokens(text) + _RESULT_OVERHEAD_TOKENS for _, text in prompt.results)
    return estimate_tokens(prompt.text) + results + _TURN_OVERHEAD_TOKENS


def _masked_prompt(prompt: Prompt, warning: str | None) -> Prompt:
    """The prompt as it is sent: with any warning added, and with no secret in it."""
    text = brief.join(prompt.text, warning or "")
    results = tuple((call, mask(result)) for call, result in prompt.results)
    return Prompt(mask(text), results)


def _without_id(call: ToolCall) -> ToolCall:
    return replace(call, id="")


def _describe_failure(error: BaseException) -> str:
    if isinstance(error, AgentStopped):
        return str(error)
    if isinstance(error, Exception):
        return f"it crashed ({type(error).__name__})"
    return "it was cancelled"
