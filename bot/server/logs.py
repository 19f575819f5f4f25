"""One JSON object a line, on standard error."""

import json
import logging
import re
from datetime import UTC, datetime

from handlers.pull.logs import IDS
from reviewers.base.secrets import MASK, mask

# Installation tokens change their form faster than the scanner's rules do.
_GITHUB_TOKEN = re.compile(r"\bgh[a-z]_[\w.-]{20,}")


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _masked(record.getMessage()),
            **IDS.get(),
        }
        if record.exc_info:
            line["exception"] = _masked(self.formatException(record.exc_info))
        return json.dumps(line)


def _masked(text: str) -> str:
    return mask(_GITHUB_TOKEN.sub(MASK, text))


def log_as_json(level: str) -> None:
    """Libraries stay at warnings: below that, some of them log requests with their headers."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    handler.setLevel(level.upper())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for ours in ("bot", "handlers", "reviewers"):
        logging.getLogger(ours).setLevel(level.upper())
    logging.getLogger("dbos").handlers = [handler]  # or it adds one with a format of its own
    logging.getLogger("dbos").propagate = False
