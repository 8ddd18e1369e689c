"""What only the running program shows: registries, a notebook's cells, and variables' values."""

import dis
import gc
import hashlib
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum
from functools import cached_property, partial
from logging import Logger
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

MAIN = "__main__"
PLAIN = (bool, int, float, str, PurePath, Enum, type(None))
CONTAINERS = (list, tuple, set, frozenset)
WRAPPERS = (partial, property, cached_property, staticmethod, classmethod, MethodType)
SETTINGS_DEPTH, SETTINGS_WIDTH = 2, 100
DEEPEST, SECRETS_DEPTH = 60, 5


def module_of(definition: Any) -> str:
    """The module of its code. A decorator's wrapper borrows the `__module__` of what it wraps."""
    is_function = isinstance(definition, FunctionType)
    return str(definition.__globals__.get("__name__") if is_function else definition.__module__)


def reached_from(roots: Iterable[Any], is_users: Callable[[str], bool]) -> list[Any]:
    """The user's functions, classes and modules that these refer to, however indirectly."""
    pending, seen, found = list(roots), {}, []
    while pending:
        value = pending.pop()
        if isinstance(value, PLAIN[:4]) or id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, FunctionType | type | ModuleType):
            if not is_users(value.__name__ if isinstance(value, ModuleType) else module_of(value)):
                pending += filter(None, [vars(value).get("__wrapped__")])
                continue
            found.append(value)
        pending += _referents(value, is_users)
    return found


def _referents(value: Any, is_users: Callable[[str], bool]) -> Iterator[Any]:
    if isinstance(value, FunctionType):
        used = _globals_used(value).values()
        yield from (found for found in used if not isinstance(found, ModuleType))
        for module in (found for found in used if isinstance(found, ModuleType)):
            if is_users(module.__name__):
                yield from (vars(module).get(name) for name in _names(value.__code__))
            yield module
        yield from (*bound_values(value), vars(value))
    elif isinstance(value, type):
        yield from (*vars(value).values(), *value.__bases__)
    elif isinstance(value, (dict, *CONTAINERS, *WRAPPERS)):
        yield from gc.get_referents(value)
    elif not isinstance(value, ModuleType):
        kind, attributes = type(value), getattr(value, "__dict__", {})
        # A library's objects lead everywhere, as a logger does. Its registries are worth a look.
        opened = is_users(kind.__module__) or "regist" in kind.__name__.lower()
        yield from (kind, attributes if opened else attributes.get("__wrapped__"))


def text_of(definition: Any) -> str:
    """A stand-in for source, which a notebook does not keep, with the values of its globals."""
    code = f" {_code_text(definition.__code__)}" if isinstance(definition, FunctionType) else ""
    return f"{definition.__qualname__}{code} {as_text(values_of(definition))}"


def values_of(definition: Any) -> list[Any]:
    if isinstance(definition, FunctionType):
        return [_globals_used(definition), bound_values(definition)]
    members = {name: part for name, part in vars(definition).items() if not name.startswith("__")}
    return [definition.__bases__, members]


def may_be_secret(value: Any, depth: int = 0) -> bool:
    """Anything but numbers and code may hold a text, and any text may be a password."""
    if isinstance(value, (dict, *CONTAINERS)) and depth < SECRETS_DEPTH:
        parts = value.values() if isinstance(value, dict) else value
        return any(may_be_secret(part, depth + 1) for part in parts)
    is_code = isinstance(value, FunctionType | type | ModuleType | property)
    is_numeric = re.match(r"(torch\.)?(b?float|u?int|bool)", str(getattr(value, "dtype", "")))
    return not (is_code or is_numeric or isinstance(value, int | float | None))


def settings_in(modules: Iterable[str]) -> dict[tuple[str, ...], Any]:
    """The plain values that these modules hold now, by module, variable and way into it."""
    found: dict[tuple[str, ...], Any] = {}

    def enter(path: tuple[str, ...], value: Any) -> None:
        if isinstance(value, PLAIN):
            found[path] = (type(value), repr(value))
        elif len(path) <= 1 + SETTINGS_DEPTH and len(parts := _parts(value)) <= SETTINGS_WIDTH:
            found[path] = type(value)
            for key, part in parts:
                enter((*path, str(key)), part)

    for module in (name for name in modules if name in sys.modules):
        for name, value in vars(sys.modules[module]).items():
            borrowed = isinstance(value, type) and value.__module__ != module
            if not (name.startswith("__") or borrowed or isinstance(value, ModuleType)):
                enter((module, name), value)
    return found


def _parts(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict | list | tuple):
        return list(value.items() if isinstance(value, dict) else enumerate(value))
    attributes = getattr(value, "__dict__", {})
    return [(name, part) for name, part in attributes.items() if not name.startswith("_")]


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)


def _globals_used(function: FunctionType) -> dict[str, Any]:
    names, scope = dict.fromkeys(_names(function.__code__)), function.__globals__
    return {name: scope[name] for name in names if name in scope and not name.startswith("__")}


def bound_values(function: FunctionType) -> list[Any]:
    closure = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
    # From Python 3.14, annotations close over their class's namespace, which has its line number.
    closure.pop("__classdict__", None)
    cells = (cell for cell in closure.values() if "empty" not in repr(cell).split()[-1])
    return [function.__defaults__, function.__kwdefaults__, *(c.cell_contents for c in cells)]


def _code_text(code: CodeType) -> str:
    steps = ((step.opname, as_text(step.argval)) for step in dis.get_instructions(code))
    return f"{code.co_varnames} {[step for step in steps if step[0] != 'NOP']}"


def as_text(value: Any, within: tuple[int, ...] = ()) -> str:
    """The same in every process, which `repr` is not for sets, nor for objects' addresses."""
    if id(value) in within:
        return "..."
    inner = (*within, id(value))
    if isinstance(value, FunctionType | type | ModuleType):
        return getattr(value, "__qualname__", value.__name__)
    if isinstance(value, CodeType):
        return _code_text(value)
    if isinstance(value, Mapping):
        return str([(as_text(key, inner), as_text(item, inner)) for key, item in value.items()])
    if isinstance(value, CONTAINERS):
        texts = [as_text(item, inner) for item in value]
        return str(sorted(texts) if isinstance(value, set | frozenset) else texts)
    if hasattr(value, "__array__"):
        return _array_digest(value)
    # An object's `repr` seldom shows all that it holds. What it would be pickled as does.
    with suppress(Exception):
        if not isinstance(value, (*PLAIN, bytes, Logger)) and len(within) < DEEPEST:
            if isinstance(reduced := value.__reduce_ex__(4), str):
                return reduced  # Its name, as for a function.
            held = [list(part) if isinstance(part, Iterator) else part for part in reduced[1:]]
            return f"{type(value).__qualname__} {as_text(held, inner)}"
    return re.sub(r" at 0x\w+", "", repr(value))


def _array_digest(value: Any) -> str:
    import numpy as np

    array = np.asarray(value.detach().cpu().float() if hasattr(value, "detach") else value)
    content = str(array.tolist()).encode() if array.dtype == object else array.tobytes()
    return f"{array.shape} {hashlib.sha256(content).hexdigest()}"
