"""Last-layer retraining, after Kirichenko et al. 2023."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from study import Selection, Stage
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

    def unseen(probe: Any) -> Any:
        view = getattr(probe, "view", None)
        if isinstance(view, View) and view.side == "validation":
            return replace(probe, view=View(replace(view.part, held_out=True), view.side))
        return probe

    return replace(
        first,
        data=tuple(replace(part, held_out=True) for part in first.data),
        start=Stage("first training", train, first, selection or Selection()),
        frozen=True,
        balance=by,
        method=Method(),
        follow={metric: unseen(probe) for metric, probe in first.follow.items()},
    )
