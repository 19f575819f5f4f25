"""Text as the engine measures, splits and shows it."""

from collections.abc import Sequence

CHARACTERS_PER_TOKEN = 4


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
