"""The server's log: one JSON object a line, on standard error, with secrets masked."""

import json
import logging
import re
from datetime import UTC, datetime

from handlers.pull.logs import IDS
from reviewers.base.secrets import MASK, mask

# Installation tokens change their form faster than the scanner's rules do.
_GITHUB_TOKEN = re.compile(r"\bgh[a-z]_[\w.-]{20,}")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _mask_secrets(record.getMessage()),
            **IDS.get(),
        }
        if record.exc_info:
            line["exception"] = _mask_secrets(self.formatException(record.exc_info))
        return json.dumps(line)


def _mask_secrets(text: str) -> str:
    return mask(_GITHUB_TOKEN.sub(MASK, text))


def log_as_json(level: str) -> None:
    """Send all logging to standard error as JSON.

    `level` is for our own loggers. Libraries stay at warnings: below that, some log requests' headers.
    """
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    handler.setLevel(level.upper())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("bot", "handlers", "reviewers"):
        logging.getLogger(package).setLevel(level.upper())
    dbos_logger = logging.getLogger("dbos")
    dbos_logger.handlers = [handler]  # or it adds one with a format of its own
    dbos_logger.propagate = False
