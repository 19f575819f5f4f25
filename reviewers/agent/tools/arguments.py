"""Reading a tool's arguments as the model meant them."""

from contextlib import suppress
from types import UnionType
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator
from pydantic_core import PydanticUseDefault, from_json


class ToolArguments(BaseModel):
    """A tool's arguments, or an object among them."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _forgive_slips(cls, value: Any, info: ValidationInfo) -> Any:
        """Accept null for an optional argument, JSON in a string, and a lone item for a list."""
        field = cls.model_fields[info.field_name or ""]
        container = _container_of(field.annotation)
        if container and isinstance(value, str):
            with suppress(ValueError):
                value = from_json(value or "null")
        if value is None and not field.is_required():
            raise PydanticUseDefault
        if container is list and value is not None and not isinstance(value, list):
            return [value]
        return value


def _container_of(annotation: Any) -> type | None:
    """`list` or `dict`, if the annotation is one, optional or not."""
    options = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
    origins: set[object] = set(map(get_origin, options))
    return next((container for container in (list, dict) if container in origins), None)
