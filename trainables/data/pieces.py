"""Some rows of a split, read through their operations."""

import functools
import hashlib
import inspect
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec

import numpy as np
import torch
from torch import Tensor

from study import Mistake
from trainables.data.cache import Images
from trainables.data.operation_cache import kept_rows
from trainables.operations.base import Operation
from trainables.operations.planted_cues import Cue

Operations = tuple[Operation, ...]
MODULES = ("base", "corruption", "cues", "distortions", "planted_cues", "removals", "severities")
BUNDLED = [f"trainables.operations.{name}" for name in MODULES]
TRIED = 16


@dataclass(frozen=True)
class Piece:
    images: Images
    key: str
    """Stands for the content of `images`, but for any planted cue."""
    rows: np.ndarray
    labels: np.ndarray
    operations: Operations
    code: str = ""
    """The trial's, which covers whatever an operation of the user's calls."""
    _keys: dict[Operations, str] = field(default_factory=dict, init=False)

    def read(self, places: np.ndarray | slice, cues: Sequence[Operation], device: str) -> Tensor:
        """uint8, shaped (count, height, width, channels). Each cue's channels come after."""
        rows = self.rows[places]
        images = self._after(self.operations, rows, device)
        cued = (
            self._after((*self.operations, cue), rows, device) if cue.costly else cue(images)
            for cue in cues
        )
        return torch.cat([view.permute(0, 2, 3, 1) for view in (images, *cued)], dim=3)

    def _after(self, operations: Operations, rows: np.ndarray, device: str) -> Tensor:
        if not operations:
            return torch.from_numpy(np.asarray(self.images[rows])).to(device)
        before, last = operations[:-1], operations[-1]
        if not last.costly:
            return last(self._after(before, rows, device))
        if operations not in self._keys:
            self._keys[operations] = self._key(operations, device)
        channels, *size = self.images.shape[1:]
        kept = 1 if last.grey else channels
        stored = kept_rows(
            self._keys[operations],
            (kept, *size),
            rows,
            lambda some: last(self._after(before, some, device))[:, :kept].cpu().numpy(),
        )
        return torch.from_numpy(stored).to(device).expand(-1, channels, -1, -1)

    def _key(self, operations: Operations, device: str) -> str:
        """The user's code may read a file, so each trial runs it, and what it gives counts too."""
        steps = [*filter(None, [getattr(self.images, "cue", None)]), *operations]
        versions = [self.key, *(version_of(step, self.code) for step in steps)]
        if users := [str(step) for step in steps if type(step).__module__ not in BUNDLED]:
            versions.append(self._tried(operations, device))
            if self._tried(operations, device) != versions[-1]:
                raise Mistake(f"{' or '.join(users)} must give one picture the same result always.")
        return "\n".join(versions)

    def _tried(self, operations: Operations, device: str) -> str:
        rows = np.unique(np.linspace(0, self.images.shape[0] - 1, TRIED, dtype=int))
        images = self._after((), rows, device)
        for operation in operations:
            images = operation(images)
        return hashlib.sha256(images.cpu().numpy().tobytes()).hexdigest()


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
