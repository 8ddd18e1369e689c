"""Whether what a config holds is of its fields' types."""

import dataclasses
import functools
import typing
from typing import Any, Literal

from pydantic import ConfigDict, TypeAdapter, ValidationError

from study.spec.contents import PLAIN, children_of, fields_of
from study.spec.errors import Mistake, unknown
from study.spec.space import Stage


def check_types(value: Any, path: str = "") -> None:
    hints = {} if fields_of(kind := value.__class__) is None else hints_of(kind)
    for name, child in children_of(value):
        if name in hints and type(child) is not hints[name]:
            try:
                adapter_of(kind, name).validate_python([child], strict=True)
            except ValidationError:
                raise wrong_value(f"{path}{name}", hints[name], child) from None
        if type(child) not in PLAIN and not isinstance(child, Stage):
            check_types(child, f"{path}{name}.")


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
