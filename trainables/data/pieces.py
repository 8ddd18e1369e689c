"""Some rows of a split, read through their operations."""

import functools
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from trainables.data.cache import Images
from trainables.data.operation_cache import kept_rows
from trainables.operations.base import Operation
from trainables.operations.planted_cues import Cue

Operations = tuple[Operation, ...]
BUNDLED = [
    f"trainables.operations.{name}"
    for name in ("base", "corruption", "cues", "distortions", "severities")
]


@dataclass(frozen=True)
class Piece:
    images: Images
    key: str
    """Stands for the content of `images`."""
    rows: np.ndarray
    labels: np.ndarray
    operations: Operations
    code: str = ""
    """The trial's, which covers whatever an operation of the user's calls."""

    def read(self, places: np.ndarray | slice, cues: Sequence[Operation], device: str) -> Tensor:
        """uint8, shaped (count, height, width, channels). Each cue's channels come after."""
        wanted = self.rows[places]

        @functools.cache
        def whole(operations: Operations) -> Tensor:
            return after(operations, wanted)

        def after(operations: Operations, rows: np.ndarray) -> Tensor:
            if not operations:
                return torch.from_numpy(np.asarray(self.images[rows])).to(device)
            before, last = operations[:-1], operations[-1]

            def computed(some: np.ndarray) -> Tensor:
                return last(whole(before) if some is wanted else after(before, some))

            if not last.costly:
                return computed(rows)
            channels, *size = self.images.shape[1:]
            kept = 1 if last.grey else channels
            stored = kept_rows(
                "\n".join([self.key, *(version_of(step, self.code) for step in operations)]),
                (kept, *size),
                rows,
                lambda some: computed(some)[:, :kept].cpu().numpy(),
            )
            return torch.from_numpy(stored).to(device).expand(-1, channels, -1, -1)

        views = [whole(self.operations), *(whole((*self.operations, cue)) for cue in cues)]
        whole.cache_clear()
        return torch.cat([view.permute(0, 2, 3, 1) for view in views], dim=3)


@functools.cache
def version_of(operation: Operation | Cue, code: str) -> str:
    # Ours call only each other, so trials share their results whatever other code they have.
    if type(operation).__module__ in BUNDLED:
        code = _bundled_code()
    return operation.version() + (code or inspect.getsource(inspect.getmodule(operation) or Piece))


@functools.cache
def _bundled_code() -> str:
    """Read and not imported, because a machine that only trains need not have SciPy."""
    return "".join(find_spec(name).loader.get_source(name) for name in BUNDLED)  # type: ignore[union-attr]
