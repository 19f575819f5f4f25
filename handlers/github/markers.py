"""The hidden first line by which we know our own comments. A stored format: see docs/architecture.md."""

import re
from typing import NamedTuple

_MARKER = re.compile(r"<!-- linepin:1 (\w+) ([\w-]+)(?: (\w+))? -->")


class Marker(NamedTuple):
    kind: str  # status, finding or reply
    key: str
    state: str = ""

    def over(self, text: str) -> str:
        return f"<!-- linepin:1 {' '.join(filter(None, self))} -->\n{text}"


def read_marker(body: str) -> Marker | None:
    """Only the very start counts, where no quoted text can stand."""
    match = _MARKER.match(body)
    return Marker(match[1], match[2], match[3] or "") if match else None
