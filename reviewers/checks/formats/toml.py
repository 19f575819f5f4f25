"""TOML, whose parser refuses duplicate keys by itself."""

import re
import tomllib
from collections.abc import Iterator

from reviewers.checks.formats.faults import DEEPEST, syntax_error
from reviewers.checks.problems import Problem
from reviewers.checks.sources import FileVersion

_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)$")
# tomllib reads 1.0. Version 1.1 adds inline tables over several lines, two escapes and short times.
_NEWER_SYNTAX = re.compile(r"\{[^}]*$|,\s*\}|\}\s*,\s*$|\\[ex]|=\s*[\dT -]*\d\d:\d\d")
# tomllib takes quadratic time and memory over the parts of a key.
_ENDLESS_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{DEEPEST}}}"""
)


def read(source: FileVersion) -> Iterator[Problem]:
    if _ENDLESS_KEY.search(source.text):
        raise RecursionError
    try:
        tomllib.loads(source.text)
    except ValueError as error:  # a plain one for a number of thousands of digits
        place = _PLACE.search(str(error))
        line = int(place[1]) if place and place[1] else len(source.lines)
        reason = _PLACE.sub("", str(error))
        if reason.startswith(("Cannot overwrite", "Cannot declare")):
            reason = f"a key or table is defined twice ({reason})"
        newer = _NEWER_SYNTAX.search(source.line(line))
        yield syntax_error(source, "TOML", [line], reason, sure=not newer)
