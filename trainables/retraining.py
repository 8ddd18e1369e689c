"""Last-layer retraining, after Kirichenko et al. 2023."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from typing import Any

from study import Selection, Stage
from study.spec.contents import children_of, instances_in
from trainables.config import Training
from trainables.data.parts import View
from trainables.loop import train
from trainables.methods.base import Method


def retrain_last_layer(
    first: Training, by: Sequence[str], selection: Selection | None = None
) -> Training:
    """After `first`, the last layer alone learns from its validation pictures, balanced `by`.

    A fifth of those still validate. `selection` picks the epoch of `first` to start from.
    """
    return replace(
        first,
        data=tuple(replace(part, held_out=True) for part in first.data),
        start=Stage("first training", train, first, selection or Selection()),
        frozen=True,
        balance=by,
        method=Method(),
        follow=_unseen(first.follow),
    )


def _unseen(value: Any) -> Any:
    """With each view of validation pictures, at any depth, cut to the fifth that validates."""
    if not any(view.side == "validation" for view in instances_in(value, View)):
        return value
    if isinstance(value, View):
        return replace(value, part=replace(value.part, held_out=True))
    held = {key: _unseen(child) for key, child in children_of(value)}
    if is_dataclass(value):
        return replace(value, **{f.name: held[f.name] for f in fields(value) if f.init})  # type: ignore[type-var]
    return held if isinstance(value, Mapping) else tuple(held.values())
