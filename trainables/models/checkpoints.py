"""A network's weights out of a checkpoint as people save one, without running any of it."""

import argparse
import pickle
import pickletools
import re
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from study import Mistake
from study.spec.wording import count, some

State = dict[str, Tensor]
NAMED = 3
PICKLES_IN_A_LEGACY_FILE = 4


@dataclass(frozen=True)
class Weights:
    state: State
    """By the network's own names. Only the classifier may be absent."""
    outputs: int
    """0 without a classifier."""
    notes: tuple[str, ...] = ()
    classes: tuple[str, ...] = ()
    """What the outputs are called, if the weights come with names."""
    moved: str = ""
    """Where the classifier was found, if that is not under its own name."""
    pooling: str = ""
    """timm's `global_pool`, if the weights were not trained with the architecture's."""


class _Inert(list):
    """Stands in for any class or function that a checkpoint names, such as a run's settings."""

    def __init__(self, *_: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...


class _Table:
    """torch fills no mapping but the standard ones."""

    def __new__(cls, *_: Any) -> Any:
        return OrderedDict()


def read_file(path: Path) -> Any:
    from safetensors import SafetensorError
    from safetensors.torch import load_file

    try:
        held = load_file(path) if path.suffix.lower() == ".safetensors" else _load_inertly(path)
    except pickle.UnpicklingError:
        held = None
    except (SafetensorError, RuntimeError, EOFError, LookupError, ValueError, TypeError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0] or "it ends too soon"
        raise Mistake(f"{path} cannot be read as a checkpoint ({cause}).") from None
    if not any(isinstance(value, Tensor) for _, value in flattened(held)):
        raise Mistake(
            f"{path} holds no weights that can be read without running its code. "
            "Save them with torch.save(model.state_dict(), FILE)."
        )
    return held


def flattened(held: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """All that a file holds, with the keys of nested mappings joined by dots."""
    held = vars(held) if isinstance(held, argparse.Namespace) else held
    for name, value in held.items() if isinstance(held, Mapping) else ():
        yield f"{prefix}{name}", value
        yield from flattened(value, f"{prefix}{name}.")


def fitted(
    held: Mapping[str, Any], wanted: State, classifier: Collection[str], key: str = ""
) -> Weights:
    """The tensors that fill `wanted`. Those of the `classifier` may have any number of rows."""
    tensors = {name: value for name, value in held.items() if isinstance(value, Tensor)}
    body = [name for name in wanted if name not in classifier and not _is_counter(name)]
    prefix = _prefix(tensors, body, key)
    places = {
        _unwrapped(name.removeprefix(prefix), wanted): name
        for name in tensors
        if name.startswith(prefix)
    }
    moved, notes = "", [f"from under {prefix!r}"] if prefix else []
    if classifier and not places.keys() & classifier:
        taken = {places.get(name) for name in wanted}
        spare = {name: tensor for name, tensor in tensors.items() if name not in taken}
        moved, note = _classifier_among(spare, {name: wanted[name] for name in classifier}, prefix)
        notes += [note] if note else []
        for name in classifier if moved else ():
            if (place := f"{moved}.{name.rpartition('.')[2]}") in tensors:
                places = {n: p for n, p in places.items() if p != place} | {name: place}
    found = {name: tensors[place] for name, place in places.items()}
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
    notes += [f"not used: {some(unused, NAMED)}"] if unused else []
    if absent := [name for name in classifier if name not in found]:
        notes.append(f"it lacks {some(absent, NAMED)}")
    state = {name: found.get(name, t) for name, t in wanted.items() if name not in absent}
    outputs = next((len(found[name]) for name in classifier if name in found), 0)
    return Weights(state, outputs, tuple(notes), moved=moved)


def _classifier_among(spare: State, classifier: State, prefix: str) -> tuple[str, str]:
    """Its place if it is the one layer that is left, in the network or beside it, and a note."""
    rows = {tensor.shape[1:] for tensor in classifier.values() if tensor.ndim > 1}
    layers = {n.removesuffix(".weight"): t for n, t in spare.items() if n.endswith(".weight")}
    fitting = [name for name, tensor in layers.items() if tensor.shape[1:] in rows]
    for scope in (prefix, re.sub(r"[^.]+\.$", "", prefix)):
        near = [name for name in layers if name.startswith(scope)]
        whole = len(near) == 1 and all(
            f"{near[0]}.{n.rpartition('.')[2]}" in spare for n in classifier
        )
        if whole and near[0] in fitting and len(classifier) <= 2:
            return near[0], f"its classifier is {near[0]}"
    return "", f"may be a classifier, but not matched: {some(fitting, NAMED)}" if fitting else ""


def _unwrapped(name: str, wanted: Collection[str]) -> str:
    """DataParallel and torch.compile may have wrapped any part of the network."""
    return name if name in wanted else re.sub(r"\.(module|_orig_mod)(?=\.)", "", name)


def _prefix(tensors: State, body: list[str], key: str) -> str:
    """What keys and wrappers have put before the network's own names."""
    names, counts = set(body), Counter[str]()
    for name in tensors:
        if f"{name}.".startswith(f"{key}." if key else ""):
            starts = [0, *(place + 1 for place, letter in enumerate(name) if letter == ".")]
            counts.update(
                name[:start] for start in starts if _unwrapped(name[start:], names) in names
            )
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
    stand_ins: list[Any] = [
        (_Table if n.lower().endswith("dict") else _Inert, n)
        for n in _named_in(path)
        if n != "argparse.Namespace"
    ]
    with torch.serialization.safe_globals([*stand_ins, argparse.Namespace]):
        return torch.load(path, map_location="cpu", weights_only=True)


def _named_in(path: Path) -> list[str]:
    """The classes and functions. torch lists them only for the format that it has had since 1.6."""
    if zipfile.is_zipfile(path):
        return torch.serialization.get_unsafe_globals_in_checkpoint(path)
    with path.open("rb") as file, suppress(ValueError):  # torch then says what is wrong with it.
        steps = (step for _ in range(PICKLES_IN_A_LEGACY_FILE) for step in pickletools.genops(file))
        named = [str(name).replace(" ", ".") for code, name, _ in steps if code.name == "GLOBAL"]
        return [name.replace("__builtin__", "builtins") for name in named]
    return []


def _is_counter(name: str) -> bool:
    """Older checkpoints have none, and no output depends on it."""
    return name.endswith("num_batches_tracked")
