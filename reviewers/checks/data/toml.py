"""TOML, whose parser refuses duplicate keys by itself."""

import re
import tomllib
from collections.abc import Iterator

from reviewers.checks.data.problems import MAX_NESTING, syntax_error
from reviewers.checks.scanning import FileVersion, Problem

_POSITION = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
# tomllib reads 1.0. Version 1.1 adds inline tables over several lines, two escapes and short times.
_NEWER_SYNTAX = re.compile(r"\{[^}]*$|,\s*\}|\}\s*,\s*$|\\[ex]|=\s*[\dT -]*\d\d:\d\d")
# tomllib takes quadratic time and memory over the parts of a key.
_ENDLESS_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{MAX_NESTING}}}"""
)


def scan_toml(source: FileVersion) -> Iterator[Problem]:
    if _ENDLESS_KEY.search(source.text):
        raise RecursionError
    try:
        tomllib.loads(source.text)
    except ValueError as error:  # a number of thousands of digits raises no TOMLDecodeError
        position = _POSITION.search(str(error))
        line = int(position[1]) if position and position[1] else len(source.lines)
        reason = _POSITION.sub("", str(error))
        if reason.startswith(("Cannot overwrite", "Cannot declare")):
            reason = f"a key or table is defined twice ({reason})"
        may_be_newer_toml = _NEWER_SYNTAX.search(source.line(line))
        yield syntax_error(source, "TOML", [line], reason, sure=not may_be_newer_toml)
