"""What a config holds, and whether that is of its fields' types."""

import dataclasses
import functools
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from study.spec.errors import Mistake, unknown
from study.spec.space import Stage, is_config


def values_in(value: Any) -> Iterator[Any]:
    """The value and all that it holds. A stage's config belongs to the stage's own trial."""
    yield value
    if not isinstance(value, Stage):
        for _, child in _children(value):
            yield from values_in(child)


def check_types(value: Any, path: str = "") -> None:
    config = is_config(value)
    for name, child in _children(value):
        where = f"{path}{name}"
        if config and name in (hints := hints_of(value.__class__)):
            try:
                adapter_of(value.__class__, name).validate_python([child], strict=True)
            except ValidationError:
                raise wrong_value(where, hints[name], child) from None
        if not isinstance(child, Stage):
            check_types(child, f"{where}.")


def _children(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, str | int | float | None):
        return []
    if is_config(value):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, tuple | list | set | frozenset) else []


@functools.cache
def hints_of(config_type: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(config_type, include_extras=True)
    except NameError:
        # An annotation names something imported only under TYPE_CHECKING: go by the defaults.
        return {
            field.name: type(field.default) if isinstance(field.default, int | float | str) else Any
            for field in dataclasses.fields(config_type)
        }


@functools.cache
def adapter_of(config_type: type, name: str) -> TypeAdapter[Any]:
    # Wrapped in a list, because pydantic takes no settings for a bare dataclass.
    hint = hints_of(config_type)[name]
    return TypeAdapter(list[hint], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]


def wrong_value(path: str, hint: Any, value: Any) -> Mistake:
    if typing.get_origin(hint) is Literal:
        return unknown(path, value, typing.get_args(hint))
    expected = hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")
    return Mistake(f"The field {path!r} takes {expected}, not {type(value).__name__} {value!r}.")
