"""The ids that every log line of a job carries."""

from collections.abc import Mapping
from contextvars import ContextVar
from types import MappingProxyType

IDS: ContextVar[Mapping[str, str | int]] = ContextVar("ids", default=MappingProxyType({}))


def log_with(**ids: str | int) -> None:
    """Holds for the rest of this task, and for the tasks and threads that it starts."""
    IDS.set({**IDS.get(), **ids})
