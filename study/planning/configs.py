"""Checking a config's types, and setting its fields from factors and from --set."""

import ast
import dataclasses
import functools
import typing
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from study.errors import Mistake, unknown
from study.space import Stage, is_config

WORDS = {"true": True, "false": False, "none": None, "null": None}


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
        if config and name in (hints := _hints(value.__class__)):
            try:
                _adapter(value.__class__, name).validate_python([child], strict=True)
            except ValidationError:
                raise _wrong_value(where, hints[name], child) from None
        if not isinstance(child, Stage):
            check_types(child, f"{where}.")


def with_values(config: Any, values: Mapping[str, Any], kind: str) -> Any:
    """A copy with these fields set, all at once. A dotted name reaches into a nested config."""
    direct: dict[str, Any] = {}
    nested: dict[str, dict[str, Any]] = {}
    for path, value in values.items():
        name, _, rest = path.partition(".")
        if rest:
            nested.setdefault(name, {})[rest] = value
        else:
            direct[name] = value
    for name in direct:
        _owner(config, name, kind)
    config = dataclasses.replace(config, **direct) if direct else config
    for name, inner in nested.items():
        for rest in inner:
            _owner(config, f"{name}.{rest}", kind)
        changed = with_values(getattr(config, name), inner, kind)
        config = dataclasses.replace(config, **{name: changed})
    return config


def parse_setting(config: Any, path: str, text: str) -> Any:
    """The value of `--set path=text`, in the type of the field."""
    owner, name = _owner(config, path, "field")
    readings: list[tuple[Any, bool]] = [(text, False)]
    if text.lower() in WORDS:
        readings.insert(0, (WORDS[text.lower()], True))
    with suppress(ValueError, SyntaxError, TypeError):
        literal = ast.literal_eval(text)
        readings.insert(0, (literal, not isinstance(literal, list | tuple)))
    for reading, strict in readings:
        with suppress(ValidationError):
            return _adapter(owner.__class__, name).validate_python([reading], strict=strict)[0]
    raise _wrong_value(path, _hints(owner.__class__)[name], text)


def _owner(config: Any, path: str, kind: str) -> tuple[Any, str]:
    """The nested config that has the field, and the field's own name."""
    *parents, name = path.split(".")
    owner = config
    for parent in parents:
        owner = getattr(owner, parent, None)
    if not is_config(owner) or name not in _settable(owner.__class__):
        raise unknown(kind, path, _field_paths(config))
    return owner, name


def _field_paths(config: Any) -> list[str]:
    names = _settable(config.__class__)
    inner = {name: getattr(config, name) for name in names if is_config(getattr(config, name))}
    return [*names, *(f"{name}.{path}" for name in inner for path in _field_paths(inner[name]))]


def _children(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, str | int | float | None):
        return []
    if is_config(value):
        return [(field.name, getattr(value, field.name)) for field in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, tuple | list | set | frozenset) else []


@functools.cache
def _settable(config_type: type) -> list[str]:
    return [field.name for field in dataclasses.fields(config_type) if field.init]


@functools.cache
def _hints(config_type: type) -> dict[str, Any]:
    try:
        return typing.get_type_hints(config_type, include_extras=True)
    except NameError:
        # An annotation names something imported only under TYPE_CHECKING: go by the defaults.
        return {
            field.name: type(field.default) if isinstance(field.default, int | float | str) else Any
            for field in dataclasses.fields(config_type)
        }


@functools.cache
def _adapter(config_type: type, name: str) -> TypeAdapter[Any]:
    # Wrapped in a list, because pydantic takes no settings for a bare dataclass.
    hint = _hints(config_type)[name]
    return TypeAdapter(list[hint], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]


def _wrong_value(path: str, hint: Any, value: Any) -> Mistake:
    if typing.get_origin(hint) is Literal:
        return unknown(path, value, typing.get_args(hint))
    expected = hint.__name__ if isinstance(hint, type) else str(hint).replace("typing.", "")
    return Mistake(f"The field {path!r} takes {expected}, not {type(value).__name__} {value!r}.")
