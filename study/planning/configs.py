"""What a config holds, and whether that is of its fields' types."""

import dataclasses
import functools
import typing
from collections.abc import Iterable, Mapping
from enum import Enum
from types import FunctionType
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from study.spec.errors import Mistake, unknown
from study.spec.space import Stage

# Told by their exact type, which is many times quicker, and they are most of what a config holds.
PLAIN = {str, int, float, bool, type(None)}


def values_in(value: Any, closed: tuple[type, ...] = (Stage,)) -> list[Any]:
    """The value and all that it holds. A stage's config belongs to the stage's own trial."""
    found = [value]
    for _, child in () if isinstance(value, closed) else _children(value):
        found += (child,) if type(child) in PLAIN else values_in(child, closed)
    return found


def instances_in(value: Any, kind: Any) -> list[Any]:
    return [held for held in values_in(value) if type(held) not in PLAIN and isinstance(held, kind)]


def definitions_in(value: Any) -> list[Any]:
    """The functions and classes that it holds, and the classes of the objects."""
    held = [p for p in values_in(value) if type(p) not in PLAIN and not isinstance(p, Stage)]
    found = [type(p) if fields_of(p.__class__) is not None or _is_record(p) else p for p in held]
    return [part for part in found if isinstance(part, (FunctionType, type))]


def _is_record(value: Any) -> bool:
    return isinstance(value, Enum) or hasattr(type(value), "_fields")


def stage_of(config: Any) -> Stage | None:
    stages = instances_in(config, Stage)
    if len(stages) > 1:
        names = " and ".join(repr(stage.name) for stage in stages)
        raise Mistake(f"A config can start from one stage, and this one names {names}.")
    return stages[0] if stages else None


def check_types(value: Any, path: str = "") -> None:
    hints = {} if fields_of(kind := value.__class__) is None else hints_of(kind)
    for name, child in _children(value):
        if name in hints and type(child) is not hints[name]:
            try:
                adapter_of(kind, name).validate_python([child], strict=True)
            except ValidationError:
                raise wrong_value(f"{path}{name}", hints[name], child) from None
        if type(child) not in PLAIN and not isinstance(child, Stage):
            check_types(child, f"{path}{name}.")


def _children(value: Any) -> Iterable[tuple[Any, Any]]:
    if (fields := fields_of(value.__class__)) is not None:
        return [(field.name, getattr(value, field.name)) for field in fields]
    if isinstance(value, (tuple, list, set, frozenset)):
        return enumerate(value)
    return value.items() if isinstance(value, Mapping) else ()


@functools.lru_cache(maxsize=4096)
def fields_of(kind: Any) -> tuple[dataclasses.Field[Any], ...] | None:
    """None if its instances are no configs."""
    return dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else None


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
