"""Setting a config's fields from factors and from --set, and a space's arguments."""

import ast
import dataclasses
import functools
import inspect
import typing
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from study.planning.configs import adapter_of, hints_of, wrong_value
from study.spec.errors import Mistake, unknown
from study.spec.space import is_config

WORDS = {"true": True, "false": False, "none": None, "null": None}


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


def parse_setting(config: Any, path: str, text: Any) -> Any:
    """The value of `--set path=text`, in the type of the field."""
    owner, name = _owner(config, path, "field")
    return _parsed(owner.__class__, name, path, text)


def arguments_for(function: Callable[..., Any], settings: Mapping[str, Any]) -> dict[str, Any]:
    """Each of its arguments: what --set gives, in the annotation's type, or else the default."""
    hints, arguments = typing.get_type_hints(function), {}
    for name, parameter in inspect.signature(function).parameters.items():
        if name in settings:
            typed = parameter.default is not parameter.empty and parameter.default is not None
            hint = hints.get(name, type(parameter.default) if typed else str)
            holder = dataclasses.make_dataclass("Arguments", [(name, hint)])
            arguments[name] = _parsed(holder, name, name, settings[name])
        elif parameter.default is parameter.empty:
            raise Mistake(f"This space needs --set {name}=...")
        else:
            arguments[name] = parameter.default
    return arguments


def _parsed(owner: type, name: str, path: str, given: Any) -> Any:
    """`study.run` may give the value itself."""
    readings = _readings(given) if isinstance(given, str) else _as_literal(given)
    for reading, strict in readings:
        with suppress(ValidationError):
            return adapter_of(owner, name).validate_python([reading], strict=strict)[0]
    raise wrong_value(path, hints_of(owner)[name], given)


def _readings(text: str) -> list[tuple[Any, bool]]:
    """Values that the text may mean, the likeliest first, and whether each must fit as it is."""
    readings: list[tuple[Any, bool]] = [(text, False), ([*map(str.strip, text.split(","))], False)]
    if text.lower() in WORDS:
        readings.insert(0, (WORDS[text.lower()], True))
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return [*_as_literal(ast.literal_eval(text)), *readings]
    return readings


def _as_literal(value: Any) -> list[tuple[Any, bool]]:
    whole = [(int(value), True)] if isinstance(value, float) and value.is_integer() else []
    return [(value, not isinstance(value, list | tuple)), *whole]  # So that 1e3 is 1,000.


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


@functools.cache
def _settable(config_type: type) -> list[str]:
    return [field.name for field in dataclasses.fields(config_type) if field.init]
