"""Parameters, arguments, and whether the one fits the other."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from reviewers.base.text import count
from reviewers.graph.facts import Arguments, Parameter
from reviewers.graph.language import Language, field, text_of

RECEIVER = "self"
_UNPACKS = re.compile("splat|spread|variadic|forward_")
_UNCOUNTED = ("block_parameter", "block_argument", "attribute_item", "attribute_list", "parameter_modifiers")


def read_parameters(node: Node) -> tuple[Parameter, ...]:
    found: list[Parameter] = []
    positional = True
    for item in _items(node):
        text = text_of(item)
        if text == "/":
            found = [parameter._replace(named=False) for parameter in found]
        elif text not in ("*", "void") or item.type == "splat_parameter":
            found += _parameters_in(item, text, positional)
        if text.startswith("*") and node.type == "parameters":  # what follows can only be named
            positional = False
    return tuple(found)


def _parameters_in(item: Node, text: str, positional: bool) -> Iterator[Parameter]:
    if text.startswith("**"):
        yield Parameter(text, optional=True, variadic=True, positional=False)
    elif _UNPACKS.search(item.type) or text.startswith("...") or re.match(r"\*\w*(:|$)", text):
        yield Parameter("*", optional=True, variadic=True, named=False)
    elif item.type == "self_parameter" or re.match(r"(mut )?(self|cls|this)\b", text):
        yield Parameter(RECEIVER)
    else:
        optional = "optional" in item.type or any(child.type == "=" for child in item.children)
        optional |= item.type == "keyword_parameter" and item.named_child_count > 1
        names = [text_of(name) for name in item.children_by_field_name("name")]
        for name in names or [field(item, "pattern") or field(item, "declarator") or text]:
            word = re.search(r"\w+|$", name)
            by_position = positional and item.type != "keyword_parameter"
            yield Parameter(word[0] if word else "", optional, positional=by_position)


def _items(node: Node) -> list[Node]:
    return [item for item in node.named_children if not item.is_extra and item.type not in _UNCOUNTED]


def read_arguments(node: Node, language: Language) -> Arguments:
    items = _items(node)
    keywords = [item for item in items if item.type in ("keyword_argument", "pair", "argument")]
    named = frozenset(filter(None, (field(item, "name") or field(item, "key") for item in keywords)))
    unpacked = any(
        _UNPACKS.search(part.type)
        for item in items
        for part in (item, *item.children[:1] * (item in keywords))
    )
    unpacked |= language.spreads_results and [item.type for item in items] == ["call_expression"]
    countable = "argument" in node.type and not unpacked and not node.has_error
    return Arguments(len(items) - len(named), named, countable)


def misfit(parameters: Sequence[Parameter], call: Arguments, *, extra_allowed: bool) -> str | None:
    """Why a call cannot bind to these parameters, if it cannot."""
    slots = [p for p in parameters if p.positional and not p.variadic]
    takes_more = extra_allowed or any(p.variadic and p.positional for p in parameters)
    if call.positional > len(slots) and not takes_more:
        return f"passes {count(call.positional, 'positional argument')}, but it takes at most {len(slots)}"
    unknown = call.named - {p.name for p in parameters if p.named}
    if unknown and not any(p.variadic and p.named for p in parameters):
        return f"passes `{min(unknown)}`, which it does not take"
    filled = slots[: call.positional]
    missing = [p.name for p in parameters if not p.optional and p not in filled and p.name not in call.named]
    if missing:
        return f"does not pass `{missing[0]}`"
    twice = call.named & {p.name for p in filled if p.named}
    return f"passes `{min(twice)}` twice" if twice else None
