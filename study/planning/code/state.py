"""Checksums of the user's variables, by which a trial that has changed one is noticed."""

import dis
import functools
import gc
import io
import itertools
import pickle
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

from study.planning.code.objects import MAIN, bound_values, module_of

CACHE: Any = type(functools.cache(int))
UNREADABLE = itertools.count()
"""Stands for a state that cannot be compared, and so never repeats."""


class State(pickle.Pickler):
    """Of all the variables that `roots` lead to. It empties the `functools` caches among them."""

    def __init__(self, roots: list[Any], modules: Collection[str]) -> None:
        super().__init__(self, 5, buffer_callback=lambda buffer: self.write(buffer.raw()))
        self.checksums: dict[str, list[int]] = {}
        self._modules = {*modules, MAIN}
        self._variables: list[tuple[str, Any]] = [("the trainable", roots)]
        known: dict[int, int] = {}
        for name, value in self._variables:
            if id(value) not in known:
                self._checksum = 0
                try:
                    self.dump(value)
                except Exception:  # As for what is nested too deeply.
                    self._checksum = next(UNREADABLE)
                self.clear_memo()
                known[id(value)] = self._checksum
            self.checksums.setdefault(name, []).append(known[id(value)])

    def write(self, content: Any) -> None:
        self._checksum = zlib.crc32(content, self._checksum)

    def reducer_override(self, value: Any) -> Any:
        """Nothing is ever unpickled, so `int` stands for any maker, with what it holds as state."""
        return NotImplemented if value is int else (int, (), self._held_by(value))

    def _held_by(self, value: Any) -> Any:
        if isinstance(value, FunctionType | type | ModuleType):
            return self._held_by_definition(value)
        if isinstance(value, property | staticmethod | classmethod):
            return gc.get_referents(value)
        if isinstance(value, CACHE) and value.__module__ in self._modules:
            return value.cache_clear(), value.__wrapped__
        if type(value).__name__ == "memmap" or type(value).__module__.startswith("study."):
            return id(value)
        with suppress(Exception):
            if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
                flat = value.detach().cpu().reshape(-1)  # Its own way to pickle copies it twice.
                return zlib.crc32(flat.view(torch.uint8).numpy()), value.requires_grad
            parts = value.__reduce_ex__(5)
            return [list(part) if isinstance(part, Iterator) else part for part in parts]
        # A lock or an open log changes no number. A generator is used up, and does not show it.
        is_used_up = isinstance(value, Iterator) and not isinstance(value, io.IOBase)
        return next(UNREADABLE) if is_used_up else None

    def _held_by_definition(self, value: FunctionType | type | ModuleType) -> Any:
        module = value.__name__ if isinstance(value, ModuleType) else module_of(value)
        if module not in self._modules:
            return id(value), vars(value).get("__wrapped__")
        members = {n: part for n, part in vars(value).items() if n[:2] != "__" or callable(part)}
        if isinstance(value, ModuleType):
            self._variables += members.items()
            return None
        if isinstance(value, type):
            return members, value.__bases__
        for name in dict.fromkeys(_names_read(value.__code__)):
            if name in value.__globals__ or name in self._modules:
                self._variables.append((name, value.__globals__.get(name, sys.modules.get(name))))
        return members, bound_values(value)


@functools.lru_cache(maxsize=4096)
def _names_read(code: CodeType) -> list[str]:
    """To append to a list tells nothing of what it holds."""
    names = []
    for step, following in itertools.pairwise(dis.get_instructions(code)):
        if isinstance(step.argval, CodeType):
            names += _names_read(step.argval)
        elif step.opcode in dis.hasname and following.argval != "append":
            names.append(step.argval)
    return names
