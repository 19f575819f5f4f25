"""Finding and masking credentials. Nothing here contacts a provider."""

import re
import threading
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from reviewers.base.text import split_lines

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[secret]"
# A shorter secret, such as the password "postgres", may also be an ordinary word.
_DISTINCTIVE_LENGTH = 12
_starting = threading.Lock()


class Secret(NamedTuple):
    kind: str
    line: int
    end_line: int
    value: str
    stands_alone: bool  # false for the second half of a pair, such as an AWS secret key


@cache
def _compiled() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="medium"), base64=False)


def scanner() -> "Scanner":
    """Compiling the rules takes a while, so callers may start this early, on a thread."""
    with _starting:
        return _compiled()


def find_secrets(text: str) -> list[Secret]:
    found = scanner().scan(text.encode(errors="replace"))
    if not any(match.visible for match in found):
        return []
    return [
        Secret(m.rule_id.partition(".")[2], m.location["line"], m.location["end_line"], m.secret, m.visible)
        for m in found
    ]


def mask(text: str) -> str:
    """The text with each secret replaced, and every line still on its number."""
    secrets = find_secrets(text)
    if not secrets:
        return text
    lines = text.split("\n")
    distinctive = set()
    for secret in secrets:
        for index, part in enumerate(split_lines(secret.value), secret.line - 1):
            if part := part.strip():
                lines[index] = lines[index].replace(part, MASK)
            if len(part) >= _DISTINCTIVE_LENGTH:
                distinctive.add(part)
    masked = "\n".join(lines)
    longest_first = sorted(distinctive, key=len, reverse=True)  # one secret may begin with another
    return re.sub("|".join(map(re.escape, longest_first)), MASK, masked) if distinctive else masked
