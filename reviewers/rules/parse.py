"""Reading one rules file, with errors that name the key and its line."""

import json
import re
from difflib import get_close_matches
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from reviewers.base.errors import InputError
from reviewers.base.text import printable, shorten
from reviewers.rules.schema import AutoReview, Gate, PathInstruction, Rules

MAX_BYTES = 100_000
_MAX_VALUES, _MAX_DEPTH = 10_000, 10
_SECTIONS = {"auto_review": AutoReview, "gate": Gate, "instructions": PathInstruction}
# YAML would read `- *.md` as an alias and `- !keep.md` as a tag.
_BARE_GLOB = re.compile(
    r"^( *(?:-|(?:- +)?(?:ignore|paths|base.branches|ignore.authors):) +)([*!@][^\s']*(?:, *[^\s']+)*)"
    r"(?= *(#.*)?\r?$)",
    re.MULTILINE,
)
# What editors, chat and web pages make of indentation and of the quotes around a value.
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_CURLY = re.compile(
    r"(^ *- +|: +|[\[,] *)[\u201c\u2018]([^\u201c\u201d\u2018\"\\\n]*?)[\u201d\u2019](?= *([,\]#]|\r?$))",
    re.M,
)
_GROUPED_NUMBER = re.compile(r"\d{1,3}(,\d{3})+")
Key = tuple[str | int, ...]


class RulesError(InputError):
    pass


class RulesLayer(NamedTuple):
    source: str
    values: dict[str, Any]  # only the keys that the file sets, validated


def parse_rules(source: str, content: bytes) -> RulesLayer:
    if len(content) > MAX_BYTES:
        raise RulesError(f"{source} is larger than {MAX_BYTES // 1000} kB")
    text = _as_meant(content.decode(json.detect_encoding(content), errors="replace"))
    lines: dict[Key, int] = {}
    try:
        root = yaml.compose(text, yaml.SafeLoader)
        values = _plain(root, (), lines) if root else None
        return RulesLayer(source, Rules.model_validate(values or {}).model_dump(exclude_unset=True))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " (quote values that start with * or hold [ ])" if "alias" in str(error.context) else ""
        raise RulesError(f"{source}, line {line}: {error.problem}{hint}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise RulesError(f"{source} is not YAML text, or is nested too deeply") from error
    except ValidationError as error:
        problems = (_explain(problem, lines) for problem in error.errors()[:5])
        raise RulesError("; ".join(f"{source}, {problem}" for problem in problems)) from error


def _as_meant(text: str) -> str:
    """Keeps every line where it is, so that errors name the right one."""
    text = _INDENT.sub(lambda indent: indent[0].expandtabs(4), text.replace("\xa0", " "))
    return _BARE_GLOB.sub(r"\1'\2'", _CURLY.sub(r'\1"\2"', text))


def _plain(node: yaml.Node, key: Key, lines: dict[Key, int]) -> Any:
    """Scalars stay text, so that the schema decides their type: `language: no` is Norwegian."""
    lines.setdefault(key, node.start_mark.line + 1)
    if len(lines) > _MAX_VALUES or len(key) > _MAX_DEPTH:
        raise yaml.MarkedYAMLError(
            problem="too many or too deeply nested values", problem_mark=node.start_mark
        )
    if isinstance(node, yaml.SequenceNode):
        items = (_plain(item, (*key, index), lines) for index, item in enumerate(node.value))
        return [item for item in items if item is not None]
    if not isinstance(node, yaml.MappingNode):
        if not node.tag.startswith("tag:yaml.org"):
            raise yaml.MarkedYAMLError(problem="quote values that start with !", problem_mark=node.start_mark)
        grouped = _GROUPED_NUMBER.fullmatch(node.value)
        return None if node.tag.endswith(":null") else node.value.replace(",", "") if grouped else node.value
    values = {}
    for name_node, value_node in node.value:
        name = str(name_node.value).lower().replace("-", "_")
        if (*key, name) in lines:
            raise yaml.MarkedYAMLError(problem=f"`{name}` is set twice", problem_mark=name_node.start_mark)
        lines[*key, name] = name_node.start_mark.line + 1
        values[name] = _plain(value_node, (*key, name), lines)
    known = _fields_beside((*key, ""))
    return {name: value for name, value in values.items() if value is not None or name not in known}


def _fields_beside(key: Key) -> list[str]:
    section: Any = _SECTIONS.get(str(key[0]), Rules) if len(key) > 1 else Rules
    return list(section.model_fields)


def _explain(problem: Any, lines: dict[Key, int]) -> str:
    key: Key = problem["loc"]
    while key not in lines:
        key = key[:-1]
    name = shorten(printable(".".join(part for part in key if isinstance(part, str))), 80)
    if problem["type"] == "extra_forbidden":
        known = _fields_beside(key)
        near = get_close_matches(str(key[-1]), known, n=1)
        advice = f"did you mean `{near[0]}`?" if near else f"the keys here are {', '.join(known)}"
        return f"line {lines[key]}: unknown key `{name}`; {advice}"
    if problem["type"] == "missing":
        return f"line {lines[key]}: `{key[0]}` needs a value for `{problem['loc'][-1]}`"
    wording = {"model_type": "should hold `key: value` lines", "tuple_type": "should be a list"}
    message = problem["msg"].removeprefix("Value error, ")
    subject = f"`{name}`" if name else "the file"
    return f"line {lines[key]}: {subject}: {wording.get(problem['type'], message)}"
