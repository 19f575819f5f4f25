"""JSON, with comments and trailing commas where its readers allow them, and JSON lines."""

import json
import re
from collections.abc import Iterator

from reviewers.checks.formats.faults import duplicate_key, syntax_error
from reviewers.checks.problems import Problem
from reviewers.checks.sources import FileVersion

_STRICT = re.compile(r"(^|/)(package|composer)\.json$")
_LENIENT = re.compile(
    r"""\.jsonc$ | (^|/)\.[^/]+ | (^|/)[^/]*(
        [tj]sconfig | tsdoc | typedoc | tslint | settings | devcontainer | deno | turbo | biome | wrangler
        | renovate | cspell | rush | api-extractor | pyrightconfig | language-configuration | theme | keymap
        | launch | tasks | keybindings | snippets | angular | nx | global | ocelot | omnisharp | babel
    )\b[^/]*$""",
    re.VERBOSE | re.IGNORECASE,
)
# An unclosed string or comment matches too, so that no text is scanned twice.
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//.*|/\*[\s\S]*?(?:\*/|\Z))")
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_KEY_OR_BRACE = re.compile(rf"({_STRING})(\s*:)?|[{{}}\n]")
_REMARK_KEY = re.compile(r"\W*$|//|#|[_$@]*comments?_*$", re.IGNORECASE)


def read(source: FileVersion) -> Iterator[Problem]:
    strict = _STRICT.search(source.path)
    text = source.text if strict else _blank(_COMMENT, source.text)
    if not strict and (text != source.text or _LENIENT.search(source.path)):
        text = _blank(_TRAILING_COMMA, text)
    try:
        repeated = _repeated_keys(text)
    except json.JSONDecodeError as error:
        if text.strip() and not (error.msg == "Extra data" and not any(read_lines(source))):
            yield syntax_error(source, "JSON", [error.lineno], _reason(error), sure=True)
        return
    if text != source.text and not _LENIENT.search(source.path):
        yield _comments(source, text)
    if repeated:
        yield from _duplicates(source, text, repeated)


def read_lines(source: FileVersion) -> Iterator[Problem]:
    for number, line in enumerate(source.lines, 1):
        try:
            json.loads(line.strip() or "0", parse_int=str)
        except json.JSONDecodeError as error:
            yield syntax_error(source, "JSON line", [number], _reason(error), sure=True)
            return


def _reason(error: json.JSONDecodeError) -> str:
    return f"{error.msg.removesuffix(' at')} at column {error.colno}"


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Turn the pattern's group into spaces, so that everything else keeps its place."""
    return pattern.sub(lambda match: re.sub(".", " ", match[0]) if match[1] else match[0], text)


def _comments(source: FileVersion, blanked: str) -> Problem:
    line = next(
        n
        for n, pair in enumerate(zip(source.lines, blanked.split("\n"), strict=False), 1)
        if len(set(pair)) > 1
    )
    return Problem(
        source, line, None, "Comment in JSON", "Check that whatever reads this file allows comments."
    )


def _repeated_keys(text: str) -> dict[str, bool]:
    """Parse, and tell for each repeated key whether its values differ."""
    repeated: dict[str, bool] = {}

    def build(pairs: list[tuple[str, object]]) -> dict[str, object]:
        members: dict[str, object] = {}
        for key, value in pairs:
            if key in members and not _REMARK_KEY.match(key):
                repeated[key] = repeated.get(key) or members[key] != value
            members[key] = value
        return members

    json.loads(text, object_pairs_hook=build, parse_int=str)  # `int` refuses very long numbers
    return repeated


def _duplicates(source: FileVersion, text: str, repeated: dict[str, bool]) -> Iterator[Problem]:
    """The parser gives no positions, so walk the text, now known to be valid, for them."""
    objects: list[dict[str, int]] = []
    line = 1
    for token in _KEY_OR_BRACE.finditer(text):
        if token[0] == "{":
            objects.append({})
        elif token[0] == "}":
            objects.pop()
        elif token[2] and (key := json.loads(token[1])) in repeated:
            if key in objects[-1]:
                yield duplicate_key(source, key, objects[-1][key], line, "medium" if repeated[key] else "low")
            objects[-1][key] = line
        line += token[0].count("\n")
