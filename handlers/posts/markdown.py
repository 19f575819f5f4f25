"""Other people's and models' text in our comments: it keeps its code formatting and nothing else."""

import re
from collections.abc import Sequence

from reviewers.base.text import printable

_BREAK = "\N{ZERO WIDTH SPACE}"  # backslashes stop neither mentions nor links; this does
_FENCED = re.compile(r"^ {0,3}(`{3,})([\w+#-]*)[ \t]*\n(.*?)\n? {0,3}\1`*[ \t]*$", re.MULTILINE | re.DOTALL)
_SPAN = re.compile(r"(?<!`)`([^`]+)`(?!`)")
_PUNCTUATION = re.compile(r"[\\`*_\[\]<>|~&$]")
_LIVE = re.compile(
    r"(?<=[@#])|(?<=:)(?=//)|(?<=www)(?=\.)|(?<=GH)(?=-)|(?<=/)(?=review)|(?<=^/)", re.IGNORECASE
)
_HIDDEN = re.compile(r"(?<=<)(?=!--)|(?<=/)(?=review)", re.IGNORECASE)


def code(text: str) -> str:
    text = _HIDDEN.sub(_BREAK, printable(text))
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text or not text else f"`{text}`"


def path(name: str) -> str:
    """Like `code`, but a folder called `review` must still copy and paste."""
    return code(name) if "<" in name or " " in name else code(name).replace(_BREAK, "")


def inline(text: str) -> str:
    """One line, so that no block syntax can start in it."""
    parts = _SPAN.split(printable(" ".join(text.split())))
    return "".join(code(part) if index % 2 else _escaped(part) for index, part in enumerate(parts))


def prose(text: str) -> str:
    """Paragraphs and code blocks."""
    parts, blocks = _FENCED.split(text.replace("\r\n", "\n")), list[str]()
    for index in range(0, len(parts), 4):
        blocks += map(inline, re.split(r"\n\s*\n|\n(?=[-*] |\d+\. )", parts[index]))
        if index + 3 < len(parts):
            blocks.append(example(parts[index + 3]))
    return "\n\n".join(filter(None, blocks))


def example(text: str) -> str:
    return fenced(_HIDDEN.sub(_BREAK, text), "")


def fenced(text: str, kind: str) -> str:
    fence = "`" * max(3, _longest_ticks(text) + 1)
    return f"{fence}{kind}\n{text}\n{fence}"


def folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def bullets(items: Sequence[str], limit_bytes: int) -> str:
    return "\n".join(f"- {item}" for item in first_that_fit(items, limit_bytes))


def first_that_fit(items: Sequence[str], limit_bytes: int) -> list[str]:
    """Whole items only, since a cut could leave a code span open; then a count of the rest."""
    for index, item in enumerate(items):
        limit_bytes -= bullet_bytes(item)
        if limit_bytes < 0:
            return [*items[:index], f"and {len(items) - index:,} more"]
    return list(items)


def bullet_bytes(item: str) -> int:
    return len(f"- {item}\n".encode())


def _escaped(text: str) -> str:
    return _PUNCTUATION.sub(r"\\\g<0>", _LIVE.sub(_BREAK, text)).replace("<!--", f"<{_BREAK}!--")


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
