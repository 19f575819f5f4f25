"""The hidden first line by which we know our own comments. A stored format: see docs/architecture.md."""

import re
from typing import NamedTuple

_MARKER = re.compile(r"<!-- linepin:1 (\w+) ([\w-]+)(?: (\w+))? -->")


class Marker(NamedTuple):
    kind: str  # status, finding or reply
    key: str
    state: str = ""

    def above(self, text: str) -> str:
        """A comment's body: this marker, then the text."""
        words = f"{self.kind} {self.key} {self.state}".rstrip()
        return f"<!-- linepin:1 {words} -->\n{text}"


def read_marker(body: str) -> Marker | None:
    """Read the marker at the very start of a comment, where no quoted text can stand."""
    match = _MARKER.match(body)
    if not match:
        return None
    return Marker(match[1], match[2], match[3] or "")
