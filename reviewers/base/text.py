"""Text as the engine measures, splits and shows it."""

from collections.abc import Sequence

CHARACTERS_PER_TOKEN = 4


def tokens_in(text: str) -> int:
    return len(text) // CHARACTERS_PER_TOKEN + 1


def split_lines(text: str) -> list[str]:
    """Lines as git counts them: `splitlines` would also break at CR, form feed and U+2028."""
    return text.removesuffix("\n").split("\n") if text else []


def squeeze(line: str) -> str:
    """A line without its white space, which neither models nor formatters preserve."""
    return "".join(line.split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def printable(name: str) -> str:
    """A path or title on one line, with control characters and undecodable bytes spelled out."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in name)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def numbered(lines: Sequence[str], first: int) -> str:
    return "\n".join(f"{n} {shorten(line.rstrip(), 400)}" for n, line in enumerate(lines, first))


def priced(tokens: int, cost: float | None) -> str:
    price = "price unknown" if cost is None else f"${cost:.2f}" if cost >= 0.1 else f"${cost:.3f}"
    return f"{count(tokens, 'token')} ({price})"
