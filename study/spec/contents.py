"""What a config holds."""

import dataclasses
import functools
from collections.abc import Iterable, Mapping
from enum import Enum
from types import FunctionType
from typing import Any

from study.spec.errors import Mistake
from study.spec.space import Stage

# Told by their exact type, which is many times quicker, and they are most of what a config holds.
PLAIN = {str, int, float, bool, type(None)}


def values_in(value: Any, closed: tuple[type, ...] = (Stage,)) -> list[Any]:
    """The value and all that it holds. A stage's config belongs to the stage's own trial."""
    found = [value]
    for _, child in () if isinstance(value, closed) else children_of(value):
        found += (child,) if type(child) in PLAIN else values_in(child, closed)
    return found


class Objects(list[Any]):
    """The values that are not plain. It stands for their holder here, and saves another walk."""


def objects_in(value: Any) -> Objects:
    if type(value) is Objects:
        return value
    return Objects([held for held in values_in(value) if type(held) not in PLAIN])


def instances_in(value: Any, kind: Any) -> list[Any]:
    return [held for held in objects_in(value) if isinstance(held, kind)]


def definitions_in(value: Any) -> list[Any]:
    """The functions and classes that it holds, and the classes of the objects."""
    found = [type(held) if _is_record(held.__class__) else held for held in objects_in(value)]
    return [part for part in found if isinstance(part, (FunctionType, type))]


@functools.lru_cache(maxsize=4096)
def _is_record(kind: Any) -> bool:
    has_fields = fields_of(kind) is not None or hasattr(kind, "_fields")
    return (has_fields or issubclass(kind, Enum)) and not issubclass(kind, Stage)


def stage_of(config: Any) -> Stage | None:
    stages = instances_in(config, Stage)
    if len(stages) > 1:
        names = " and ".join(repr(stage.name) for stage in stages)
        raise Mistake(f"A config can start from one stage, and this one names {names}.")
    return stages[0] if stages else None


def children_of(value: Any) -> Iterable[tuple[Any, Any]]:
    if (fields := fields_of(value.__class__)) is not None:
        return [(field.name, getattr(value, field.name)) for field in fields]
    if isinstance(value, (tuple, list, set, frozenset)):
        return enumerate(value)
    return value.items() if isinstance(value, Mapping) else ()


@functools.lru_cache(maxsize=4096)
def fields_of(kind: Any) -> tuple[dataclasses.Field[Any], ...] | None:
    """None if its instances are no configs."""
    return dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else None
