"""Keeping count of the findings and edits that were rejected, until each is repaired or withdrawn."""

import re

from pydantic_core import from_json

from reviewers.llm.model import ToolCall

_NAMING_ARGUMENTS = ("title", "quote")
_TITLE = re.compile(r'"title"\s*:\s*"([^"\\]+)"')


class Repairs:
    """The rejected calls that no later one has replaced."""

    def __init__(self) -> None:
        self._awaited: list[dict[str, str]] = []

    @property
    def are_awaited(self) -> bool:
        return bool(self._awaited)

    def note_reply(self, accepted: list[ToolCall], rejected: list[ToolCall]) -> None:
        """Let each call replace one that an earlier reply had rejected, and await the newly rejected."""
        for names in map(_names_in, [*accepted, *rejected]):
            replaced = [earlier for earlier in self._awaited if _may_be_same(earlier, names)]
            if replaced:
                self._awaited.remove(max(replaced, key=len))
        self._awaited += map(_names_in, rejected)

    def note_repeat(self, call: ToolCall) -> None:
        """Let a call that was recorded before replace a rejected copy of itself, and nothing else."""
        names = _names_in(call)
        if names and names in self._awaited:
            self._awaited.remove(names)


def _names_in(call: ToolCall) -> dict[str, str]:
    """The arguments that tell one piece of work from another, as far as they can be read."""
    try:
        arguments = from_json(call.arguments, allow_partial=True)
    except ValueError:
        arguments = {}
    if not isinstance(arguments, dict):
        arguments = {}
    # An unescaped quotation mark in the quote hides the arguments after it.
    if "title" not in arguments and (title := _TITLE.search(call.arguments)):
        arguments["title"] = title[1]
    return {name: str(arguments[name]).strip() for name in _NAMING_ARGUMENTS if arguments.get(name)}


def _may_be_same(first: dict[str, str], second: dict[str, str]) -> bool:
    shared = first.keys() & second.keys()
    return not shared or any(first[name] == second[name] for name in shared)
