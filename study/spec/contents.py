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
