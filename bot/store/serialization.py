"""Dataclasses as the JSON in which they are stored."""

import json
from collections.abc import Hashable
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter

T = TypeVar("T")


def encode(value: Any) -> str:
    """Write a dataclass as JSON. This uses `json`, not pydantic, because file names need not be UTF-8."""
    return json.dumps(value, default=_field_values)


def decode(kind: type[T], stored: str) -> T:
    """Read back what `encode` wrote."""
    adapter = _adapter(cast(Hashable, kind))
    value: T = adapter.validate_python(json.loads(stored))
    return value


def _field_values(instance: Any) -> dict[str, Any]:
    return {name: getattr(instance, name) for name in instance.__dataclass_fields__}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
