"""Dataclasses as the JSON in which they are stored."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")

_adapter_for: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def encode(value: Any) -> str:
    """Write a dataclass as JSON. This uses `json`, not pydantic, because file names need not be UTF-8."""
    return json.dumps(value, default=_field_values)


def decode(kind: type[T], stored: str) -> T:
    """Read back what `encode` wrote."""
    value: T = _adapter_for(kind).validate_python(json.loads(stored))
    return value


def _field_values(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in instance.__dataclass_fields__}
