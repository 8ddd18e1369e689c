"""A finished trial's model, for a notebook or for another program."""

import dataclasses
from pathlib import Path
from typing import Any

from torch import nn

from study import Mistake
from study.spec.plannable import VALUE_BEFORE_ADDED
from trainables.models.base import Model
from trainables.models.feeding import Normalised, per_channel
from trainables.models.network import network_from_kept


def load_model(
    trial: str,
    results: str | Path = "results",
    device: str = "cpu",
    model: Model | None = None,
    *,
    study: str | None = None,
    scale: str | None = None,
) -> nn.Module:
    """The network of the trial's selected epoch, ready to score pixels in [0, 1].

    Give `model` if the trial used a model class of your own, and `study` if several studies
    select different epochs of it.
    """
    return network_from_kept(*_kept(trial, results, model, study, scale), device)


def export_model(
    trial: str,
    results: str | Path = "results",
    model: Model | None = None,
    *,
    study: str | None = None,
    scale: str | None = None,
) -> dict[str, Any]:
    """The trial's network as a plain `state_dict` for its library's class, with its preprocessing.

    The other keys are `input_size`, `mean`, `std`, `bgr` and `classes`.
    """
    model, kept = _kept(trial, results, model, study, scale)
    if not isinstance(network := network_from_kept(model, kept, "cpu"), Normalised):
        network = Normalised(network, [0], [1])
    return {
        "state_dict": {n: t.contiguous() for n, t in network.inner.state_dict().items()},
        "input_size": tuple(kept["shape"]),
        "mean": per_channel(network.mean),
        "std": per_channel(network.std),
        "bgr": network.bgr is not None,
        "classes": list(kept.get("classes") or [""] * kept["outputs"]),
    }


def _kept(
    trial: str, results: str | Path, model: Model | None, study: str | None, scale: str | None
) -> tuple[Model, dict[str, Any]]:
    from study.planning.versions.watched import require_unedited
    from study.store.weights import read_kept

    record, kept = read_kept(trial, results, study, scale)
    if "state" not in kept:
        raise Mistake(
            "This trial reported a bare state dict. Build its network, and load "
            "study.load_weights(...) into that."
        )
    if model is not None:
        require_unedited(results, record)
    return model or _stored_model(record.config.get("model")), kept


def _stored_model(described: dict[str, Any] | None) -> Model:
    """Only our own classes are built by name, so a stored record cannot make us run other code."""
    settings = dict(described or {})
    name = settings.pop("$type", None)
    for kind in Model.__subclasses__():
        if kind.__module__.startswith("trainables.") and name == f"trainables.{kind.__qualname__}":
            before = {
                field.name: field.metadata[VALUE_BEFORE_ADDED]
                for field in dataclasses.fields(kind)
                if VALUE_BEFORE_ADDED in field.metadata
            }
            inner = {k: _stored_model(v) for k, v in settings.items() if isinstance(v, dict)}
            return kind(**{**before, **settings, **inner})
    raise Mistake(f"The trial's model is {name}, not one of ours. Pass it as model=...")
