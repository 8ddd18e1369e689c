"""A finished trial's weights, for a notebook."""

from pathlib import Path
from typing import Any


def load_weights(trial: str, results: str | Path = "results") -> Any:
    """What the trial passed as `weights` at its selected epoch, on the CPU."""
    from study.store.weights import read_kept

    return read_kept(trial, results)[1]
