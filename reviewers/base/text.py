"""Text as the engine measures, splits and shows it."""

import codecs
from collections.abc import Sequence

CHARACTERS_PER_TOKEN = 4
_FIRST_LINE_BYTES = 4000
# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_WIDE_ENCODINGS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def encoding_of(content: bytes) -> str:
    """The encoding that a byte order mark names, or else UTF-8.

    A mark with no NUL after it is ignored: a script that a shell can run would pass for Chinese.
    """
    for mark, encoding in _WIDE_ENCODINGS.items():
        if content.startswith(mark) and b"\0" in content[:_FIRST_LINE_BYTES]:
            return encoding
    return "utf-8"


def decode(content: bytes) -> str:
    """A file's text. Its byte order mark stays, as U+FEFF."""
    return content.decode(encoding_of(content), "replace")


def to_utf8(content: bytes) -> bytes:
    """Convert UTF-16 or UTF-32 for a reader of bytes. All other content stays as it is."""
    return content if encoding_of(content) == "utf-8" else decode(content).encode()


def estimate_tokens(text: str) -> int:
    """Estimate how many tokens a model will count in the text."""
    return len(text) // CHARACTERS_PER_TOKEN + 1


def split_lines(text: str) -> list[str]:
    """Split into lines as git does: `splitlines` would also break at CR, form feed and U+2028."""
    return text.removesuffix("\n").split("\n") if text else []


def remove_whitespace(line: str) -> str:
    """Remove all white space, which neither models nor formatters preserve."""
    return "".join(line.split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def printable(name: str) -> str:
    """Escape control characters and undecodable bytes, so that a path or title stays on one line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)


def count(number: int, noun: str) -> str:
    """A number with its noun: "1 file", "2,000 files"."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def number_lines(lines: Sequence[str], first: int) -> str:
    """Join the lines, each after its line number. Very long ones are shortened."""
    return "\n".join(f"{number} {shorten(line.rstrip(), 400)}" for number, line in enumerate(lines, first))


def format_tokens_and_cost(tokens: int, cost: float | None) -> str:
    """A token count with its cost: "1,200 tokens ($0.004)"."""
    if cost is None:
        price = "price unknown"
    elif cost >= 0.1:
        price = f"${cost:.2f}"
    else:
        price = f"${cost:.3f}"
    return f"{count(tokens, 'token')} ({price})"
