"""Trial and evaluation ids, derived from content alone.

Stored results are found by these ids, so what goes into them must never change.
"""

import inspect
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from enum import Enum
from pathlib import PurePath
from types import FunctionType
from typing import Any

from study.planning.code.snapshot import BUNDLED_TRAINABLES, SPACE_PREFIX
from study.planning.code.statements import short_hash
from study.planning.configs import takes_floats
from study.spec.contents import PLAIN, fields_of
from study.spec.errors import Mistake
from study.spec.plannable import ONLY_A_NAME, VALUE_BEFORE_ADDED, Data, PreparedData
from study.spec.selection import Selection
from study.spec.space import Stage, is_config

AS_JSON = json.JSONEncoder(sort_keys=True, check_circular=False).encode


def trial_id(function: str, config: Any, seed: int, start: list[Any] | None) -> str:
    """`config` is described. `start` is the stage's trial and its described rule."""
    return content_hash({"trainable": function, "config": config, "seed": seed, "start": start})


def evaluation_id(evaluation: Any, selection: Selection) -> str:
    """`evaluation` is described. The id is used under a trial's, so it leaves the trial out."""
    return content_hash({"evaluation": evaluation, "selection": describe(selection, {})})


def qualified_name(definition: Any) -> str:
    if not (isinstance(definition, (type, FunctionType)) or inspect.isroutine(definition)):
        raise Mistake(f"{definition!r} must be a plain function. Put its settings in the config.")
    bound = inspect.ismethod(definition) and not isinstance(definition.__self__, type)
    if bound or "<" in definition.__qualname__:
        raise Mistake(
            f"{definition.__qualname__} has no lasting name to identify its results by. "
            "Define it at the top level of a file, with def or class."
        )
    module = str(definition.__module__).removeprefix(SPACE_PREFIX)
    # Our own packages' inner layout may change without orphaning anybody's results.
    package = module.partition(".")[0]
    origin = package if package in ("study", BUNDLED_TRAINABLES) else module
    return f"{origin}.{definition.__qualname__}"


def describe_fields(config: Any, data: PreparedData) -> dict[str, Any]:
    described, kind = {}, config.__class__
    # Such a class inherits its parent's fields alone, and all its instances would be one trial.
    if "__dataclass_fields__" not in vars(kind) and "__init__" in vars(kind):
        raise Mistake(
            f"Put @dataclass(frozen=True) on {kind.__name__}, and declare its settings as fields "
            "in place of __init__."
        )
    for field in fields_of(kind) or ():
        value = getattr(config, field.name)
        if VALUE_BEFORE_ADDED in field.metadata and value == field.metadata[VALUE_BEFORE_ADDED]:
            continue
        is_location = isinstance(value, PurePath) and isinstance(config, Data)
        if not is_location and ONLY_A_NAME not in field.metadata:
            described[field.name] = describe(value, data)
    return described


def describe(value: Any, data: PreparedData) -> Any:
    """The value as JSON. Where that loses a type, `unseen_types` has it."""
    if isinstance(value, Enum):
        return f"{qualified_name(type(value))}.{value.name}"
    if isinstance(value, float):
        if not math.isfinite(value):
            return {"$float": str(value)}
        return int(value) if value.is_integer() else float(value)
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, Stage):
        return {"$type": "study.Stage"}
    if is_config(value):
        described = {"$type": qualified_name(type(value)), **describe_fields(value, data)}
        if isinstance(value, Data):
            described["$fingerprint"] = data[value].fingerprint if value in data else None
        return described
    if isinstance(value, tuple | list | range):
        return [describe(item, data) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((describe(item, data) for item in value), key=content_hash)
    if isinstance(value, Mapping):
        return {_key(key, data): describe(item, data) for key, item in value.items()}
    if isinstance(value, PurePath):
        return value.as_posix()
    if inspect.isroutine(value) or isinstance(value, type):
        return {"$name": qualified_name(value)}
    raise Mistake(
        f"A config cannot hold the {type(value).__name__} {value!r}: it has no lasting identity. "
        "Use numbers, text, tuples, dataclasses, or top-level functions and classes."
    )


def unseen_types(values: list[Any]) -> list[str]:
    """What code could tell of these values, and `describe` cannot. Usual types go unsaid."""
    classes = [qualified_name(type(value)) for value in values if is_config(value)]
    return [*classes, *(fact for value in values for fact in _unusual(value, "", False))]


def _unusual(value: Any, path: str, all_floats: bool) -> Iterator[str]:
    children: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, float):
        if value.is_integer() and not all_floats:
            yield f"{path} {float(value)!r}"
    elif is_config(value) and not isinstance(value, Stage):
        for field in fields_of(value.__class__) or ():
            if type(held := getattr(value, field.name)) in PLAIN and type(held) is not float:
                continue
            floats = takes_floats(value.__class__, field.name)
            was = field.metadata.get(VALUE_BEFORE_ADDED)
            as_before = VALUE_BEFORE_ADDED in field.metadata and repr(held) == repr(was)
            is_location = isinstance(held, PurePath) and isinstance(value, Data)
            if not (as_before or is_location or ONLY_A_NAME in field.metadata):
                yield from _unusual(held, f"{path}.{field.name}", floats)
    elif inspect.ismethod(value):
        yield f"{path} of {qualified_name(value.__self__)}"
    elif isinstance(value, tuple | list | range | set | frozenset | Mapping | PurePath | Enum):
        if type(value) not in (tuple, dict):
            yield f"{path} {'Path' if isinstance(value, PurePath) else type(value).__qualname__}"
        if isinstance(value, Mapping):
            if (keys := [_key(key, {}) for key in value]) != sorted(keys):
                yield f"{path} in the order {keys}"
            children = ((_key(key, {}), item) for key, item in value.items())
        elif isinstance(value, tuple | list):
            children = enumerate(value)
    for name, child in children:
        yield from _unusual(child, f"{path}.{name}", all_floats)


def _key(key: Any, data: PreparedData) -> str:
    return key if isinstance(key, str) else f"${AS_JSON(describe(key, data))}"


def content_hash(content: Any) -> str:
    return short_hash(AS_JSON(content))
