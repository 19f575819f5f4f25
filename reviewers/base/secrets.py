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
_scanner_lock = threading.Lock()


class Secret(NamedTuple):
    kind: str
    line: int
    end_line: int
    value: str
    stands_alone: bool  # false for the second half of a pair, such as an AWS secret key


@cache
def _compile_scanner() -> "Scanner":
    from kingfisher_sdk import Rules, Scanner

    return Scanner(Rules(confidence="medium"), base64=False)


def scanner() -> "Scanner":
    """The shared scanner. The first call is slow, so callers may make it early, on a thread."""
    with _scanner_lock:
        return _compile_scanner()


def find_secrets(text: str) -> list[Secret]:
    matches = scanner().scan(text.encode(errors="replace"))
    if not any(match.visible for match in matches):
        return []
    return [
        Secret(
            kind=match.rule_id.partition(".")[2],
            line=match.location["line"],
            end_line=match.location["end_line"],
            value=match.secret,
            stands_alone=match.visible,
        )
        for match in matches
    ]


def mask(text: str) -> str:
    """Replace each secret with `MASK`. Every line keeps its number.

    A secret is masked on the lines where it was found, and a distinctive one everywhere else too.
    """
    secrets = find_secrets(text)
    if not secrets:
        return text
    lines = text.split("\n")
    distinctive = set()
    for secret in secrets:
        for index, secret_line in enumerate(split_lines(secret.value), secret.line - 1):
            part = secret_line.strip()
            if part:
                lines[index] = lines[index].replace(part, MASK)
            if len(part) >= _DISTINCTIVE_LENGTH:
                distinctive.add(part)
    masked = "\n".join(lines)
    if not distinctive:
        return masked
    longest_first = sorted(distinctive, key=len, reverse=True)  # one secret may begin with another
    return re.sub("|".join(map(re.escape, longest_first)), MASK, masked)
