"""Values that training scripts save beside their tensors, in a form that needs no pickle."""

import copy
import io
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from study.spec.folds import Folded

KIND = "$study"


def packed(state: Any) -> Any:
    import numpy as np

    def pack(value: Any) -> Any:
        if type(value) is np.ndarray or isinstance(value, np.generic):
            buffer = io.BytesIO()
            np.save(buffer, value, allow_pickle=False)
            kind = "array" if isinstance(value, np.ndarray) else "scalar"
            return {KIND: kind, "value": buffer.getvalue()}
        if isinstance(value, Folded):
            return float(value)
        if isinstance(value, PurePath):
            return {KIND: "path", "value": str(value)}
        if type(value) is Namespace:
            return {KIND: "flags", "value": pack(vars(value))}
        return _within(value, pack)

    return pack(state)


def unpacked(state: Any) -> Any:
    import numpy as np

    if not isinstance(state, dict) or KIND not in state:
        return _within(state, unpacked)
    kind, value = state[KIND], state["value"]
    if kind == "path":
        return Path(value)
    if kind == "flags":
        return Namespace(**unpacked(value))
    array = np.load(io.BytesIO(value), allow_pickle=False)
    return array if kind == "array" else array[()]


def _within(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        changed = copy.copy(value)  # A state dict keeps its layers' versions in an attribute.
        for key, item in value.items():
            changed[key] = change(item)
        return changed
    if type(value) in (list, tuple):
        return type(value)(item if type(item) in (int, float) else change(item) for item in value)
    return value
