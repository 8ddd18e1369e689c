"""What a config holds, and whether that is of its fields' types."""

import dataclasses
import functools
import inspect
import typing
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from study.spec.errors import Mistake, unknown
from study.spec.space import Stage, is_config


def values_in(value: Any, closed: tuple[type, ...] = (Stage,)) -> Iterator[Any]:
    """The value and all that it holds. A stage's config belongs to the stage's own trial."""
    yield value
    if not isinstance(value, closed):
        for _, child in _children(value):
            yield from values_in(child, closed)


def definitions_in(value: Any) -> list[Any]:
    """The functions and classes that it holds, and the classes of the objects."""
    held = (part for part in values_in(value) if not isinstance(part, Stage))
    found = (type(part) if is_config(part) or _is_record(part) else part for part in held)
    return [part for part in found if inspect.isfunction(part) or isinstance(part, type)]


def _is_record(value: Any) -> bool:
    return isinstance(value, Enum) or hasattr(type(value), "_fields")


def stage_of(config: Any) -> Stage | None:
    stages = [value for value in values_in(config) if isinstance(value, Stage)]
    if len(stages) > 1:
        names = " and ".join(repr(stage.name) for stage in stages)
        raise Mistake(f"A config can start from one stage, and this one names {names}.")
    return stages[0] if stages else None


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


@functools.cache
def takes_floats(config_type: type, name: str) -> bool:
    """Whether the field takes floats and no ints, so that 1 in it means 1.0."""

    def leaves(hint: Any) -> list[Any]:
        return [leaf for argument in typing.get_args(hint) for leaf in leaves(argument)] or [hint]

    found = leaves(hints_of(config_type).get(name))
    return any(leaf is float for leaf in found) and not any(leaf is int for leaf in found)


def wrong_value(path: str, hint: Any, value: Any) -> Mistake:
    if typing.get_origin(hint) is Literal:
        return unknown(path, value, typing.get_args(hint))
    expected = hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")
    return Mistake(f"The field {path!r} takes {expected}, not {type(value).__name__} {value!r}.")
