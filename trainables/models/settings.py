"""What a checkpoint says of how its network was fed, in a run's settings or in a layer."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch

from study import Mistake
from study.spec.wording import some
from trainables.models.base import Shape
from trainables.models.feeding import per_channel

LAYERS = r"(new_|pixel_|img_|image_|input_|data_|norm_)?"
NAMES = {
    "shape": r"(.*\.)?(input|img|image)_size|shape",
    "mean": rf"(.*\.)?{LAYERS}(mean|mu)",
    "std": rf"(.*\.)?{LAYERS}(std|sigma)",
    "bgr": r"(.*\.)?bgr",
}


def feeding_in(held: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    """The fields of a `Feeding` that it settles, among those that the user has not `given`."""
    readers: dict[str, Callable[[str, Any], Any]] = {"shape": _shape, "bgr": lambda _, v: bool(v)}
    found: dict[str, Any] = {}
    for field in sorted(NAMES.keys() - given):
        read = readers.get(field, _channels)
        said = {name: read(name, held[name]) for name in held if re.fullmatch(NAMES[field], name)}
        said = {name: value for name, value in said.items() if value is not None}
        values, option = {*said.values()}, "side" if field == "shape" else field
        unit = field in readers or all(0 <= v <= 1 for value in values for v in value)
        if len(values) > 1 or not unit or (field == "std" and any(0 in v for v in values)):
            listed = some([f"{name} = {value}" for name, value in said.items()], 4)
            scale = "" if field == "shape" else ", for pixels from 0 to 1"
            raise Mistake(
                f"it holds {listed}. Say which {option} to use{scale}: --set {option}=..."
            )
        found |= {field: values.pop()} if values else {}
    return found


def _shape(name: str, value: Any) -> Shape | None:
    sizes = [*value] if isinstance(value, list | tuple) else [value]
    if not 1 <= len(sizes) <= 3 or not all(type(size) is int and size > 0 for size in sizes):
        return None
    channels, height, width = [3, *sizes, *sizes][:3] if len(sizes) < 3 else sizes
    return (channels, height, width) if channels in (1, 3) else None


def _channels(name: str, value: Any) -> tuple[float, ...] | None:
    """A lone number is more likely a score's mean, or a loss's sigma."""
    try:
        values = torch.as_tensor(value, dtype=torch.float64)
    except (TypeError, ValueError):
        return None
    for_all = values.ndim and values.numel() == 1 and name.endswith(("mean", "std"))
    return per_channel(values) if values.numel() == 3 or for_all else None
