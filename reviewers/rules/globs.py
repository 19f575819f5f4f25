"""Globs as people write them, turned into the .gitignore patterns that we match with."""

import re
from collections.abc import Iterator
from itertools import islice

from pathspec import GitIgnoreSpec

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ITEM = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_WINDOWS_SEPARATOR = re.compile(r"(?<=[\w.*])\\(?![\[\] ])")
_MAX_CHOICES = 200


def split_items(text: str) -> list[str]:
    """Split a list written one item to a line, or with commas. Lines that start with # are comments."""
    items = []
    for line in text.split("\n"):
        if not line.lstrip().startswith("#"):
            items += [item.strip() for item in _ITEM.findall(line)]
    return [item for item in items if item]


def to_patterns(glob: str) -> list[str]:
    """Turn a glob into .gitignore patterns. Raises ValueError for one that cannot be matched."""
    glob = _WINDOWS_SEPARATOR.sub("/", glob)
    glob = re.sub(r"^(!?)\./", r"\1/", glob)  # .gitignore writes `./docs` as `/docs`
    patterns = list(islice(_expand_braces(glob), _MAX_CHOICES))
    try:
        GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        raise ValueError(f"{glob!r} is not a valid glob") from error
    return patterns


def _expand_braces(glob: str) -> Iterator[str]:
    """Turn `*.{md,txt}` into `*.md` and `*.txt`."""
    braces = _BRACES.search(glob)
    if not braces:
        yield glob
        return
    for choice in braces[1].split(","):
        yield from _expand_braces(glob[: braces.start()] + choice.strip() + glob[braces.end() :])
