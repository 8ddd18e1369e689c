"""A network's weights out of a checkpoint as people save one, without running any of it."""

import pickle
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from study import Mistake
from study.spec.wording import count, some

State = dict[str, Tensor]
NAMED = 3


@dataclass(frozen=True)
class Weights:
    state: State
    """By the network's own names. Only the classifier may be absent."""
    outputs: int
    """0 without a classifier."""
    notes: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """What the outputs are called, if the weights come with names."""


class _Inert(list):
    """Stands in for any class or function that a checkpoint names, such as a run's settings."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


class _Table:
    """torch fills no mapping but the standard ones."""

    def __new__(cls, *_: Any) -> Any:
        return OrderedDict()


def read_tensors(path: Path) -> State:
    """All that the file holds, with the keys of nested mappings joined by dots."""
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        held = load_file(path) if path.suffix.lower() == ".safetensors" else _load_inertly(path)
    except pickle.UnpicklingError:
        held = None
    except (SafetensorError, RuntimeError, EOFError, LookupError, ValueError, TypeError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0] or "it ends too soon"
        raise Mistake(f"{path} cannot be read as a checkpoint ({cause}).") from None
    if not (tensors := dict(_flattened(held))):
        raise Mistake(
            f"{path} holds no weights that can be read without running its code. "
            "Save them with torch.save(model.state_dict(), FILE)."
        )
    return tensors


def fitted(tensors: State, wanted: State, classifier: Collection[str], key: str = "") -> Weights:
    """The tensors that fill `wanted`. Those of the `classifier` may have any number of rows."""
    body = [name for name in wanted if name not in classifier and not _is_counter(name)]
    prefix = _prefix(tensors, body, key)
    found = {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}
    needed = [*body, *(classifier if found.keys() & classifier else ())]
    if missing := [name for name in needed if name not in found]:
        raise Mistake(f"it lacks {count(len(missing), 'tensor')}: {some(missing, NAMED)}.")
    for name in needed:
        free = int(name in classifier)
        if found[name].shape[free:] != wanted[name].shape[free:]:
            has, takes = (tuple(state[name].shape) for state in (found, wanted))
            raise Mistake(f"its {name} is shaped {has}, and the network's {takes}.")
    # A deeper network of the same family holds all that a shallower one asks for.
    parts = {name.partition(".")[0] for name in body}
    unused = [name for name in found if name not in wanted]
    if further := [name for name in unused if name.partition(".")[0] in parts]:
        raise Mistake(f"it is of a network with further layers: {some(further, NAMED)}.")
    notes = [f"from under {prefix!r}"] if prefix else []
    notes += [f"not used: {some(unused, NAMED)}"] if unused else []
    if absent := [name for name in classifier if name not in found]:
        notes.append(f"it lacks {some(absent, NAMED)}")
    state = {name: found.get(name, t) for name, t in wanted.items() if name not in absent}
    outputs = next((len(found[name]) for name in classifier if name in found), 0)
    return Weights(state, outputs, tuple(notes))


def _prefix(tensors: State, body: list[str], key: str) -> str:
    """What keys and wrappers have put before the network's own names."""
    names, counts = set(body), Counter[str]()
    for name in tensors:
        if f"{name}.".startswith(f"{key}." if key else ""):
            starts = [0, *(place + 1 for place, letter in enumerate(name) if letter == ".")]
            counts.update(name[:start] for start in starts if name[start:] in names)
    if not counts:
        under = f" under {key!r}" if key else ""
        raise Mistake(
            f"nothing{under} is named like {some(body, 2)}. It has {some(list(tensors), NAMED)}."
        )
    if len(whole := [prefix.rstrip(".") for prefix, n in counts.items() if n == len(names)]) > 1:
        if key in whole:
            return f"{key}." if key else ""
        raise Mistake(
            f"it holds the network {len(whole)} times. Choose one, by ending the file's name with "
            f"{' or '.join(f'#{prefix}' for prefix in whole)}."
        )
    return counts.most_common(1)[0][0]


def _load_inertly(path: Path) -> Any:
    serialization = torch.serialization
    named = serialization.get_unsafe_globals_in_checkpoint(path) if zipfile.is_zipfile(path) else []
    stand_ins: list[Any] = [(_Table if n.lower().endswith("dict") else _Inert, n) for n in named]
    with serialization.safe_globals(stand_ins):
        return torch.load(path, map_location="cpu", weights_only=True)


def _flattened(held: Any, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    for name, value in held.items() if isinstance(held, Mapping) else ():
        if isinstance(value, Tensor):
            yield f"{prefix}{name}", value
        yield from _flattened(value, f"{prefix}{name}.")


def _is_counter(name: str) -> bool:
    """Older checkpoints have none, and no output depends on it."""
    return name.endswith("num_batches_tracked")
