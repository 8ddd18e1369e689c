"""What a trainable is handed: its seed, its device, and the way to report and checkpoint."""

import io
import math
import operator
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from study.spec import torch_state
from study.spec.folds import Folded
from study.spec.plannable import PreparedData
from study.spec.selection import History, Selection

LOSS_METRICS = ("loss", "train_loss")
# Working this many times as long as a checkpoint takes keeps checkpoints to 2% of a trial.
WORK_PER_CHECKPOINT = 50


class CutShort(BaseException):
    """Ends a trial that diverged or was stopped. It passes a trainable's `except Exception`."""


@dataclass
class Output:
    """All that a trial has produced so far."""

    history: History = field(default_factory=dict)
    weights: bytes | None = None
    weights_epoch: int | None = None
    attachments: dict[str, bytes] = field(default_factory=dict)
    """Parquet files, by name."""


class Journal(Protocol):
    """Where a running trial's numbers and checkpoint outlive its process."""

    def append(self, history: History) -> None: ...

    def save(self, state: bytes, output: Output) -> None: ...

    def load(self) -> tuple[bytes, Output] | None: ...


class Trial:
    """One run of a trainable. `Trial(seed=0)` stores nothing, which suits a notebook or a test."""

    def __init__(
        self,
        seed: int = 0,
        device: str = "cpu",
        data: PreparedData | None = None,
        *,
        selection: Selection | None = None,
        start: bytes | None = None,
        code: str = "",
        journal: Journal | None = None,
        goes_on: Callable[[History], bool] | None = None,
    ) -> None:
        self.seed = seed
        self.device = device
        self.data = data or {}
        self.code = code
        """A hash of the code that the trial could reach: a key for what it caches."""
        self.output = Output()
        self.status: Literal["done", "diverged", "stopped"] = "done"
        """Kept here too, in case a bare `except` swallows `CutShort`."""
        self._selection = selection or Selection()
        self._start = start
        self._journal = journal
        self._goes_on = goes_on
        self._checkpoint_due: float | None = None

    def report(self, epoch: int, metrics: Mapping[str, Any], *, weights: Any = None) -> None:
        """Record an epoch's numbers. `weights`, a state dict, is kept if the epoch is selected."""
        if self.status != "done":
            raise CutShort
        epoch = operator.index(epoch)
        numbers = as_numbers(metrics)
        self.output.history.setdefault(epoch, {}).update(numbers)
        if self._journal:
            self._journal.append({epoch: {name: float(value) for name, value in numbers.items()}})
        if not all(math.isfinite(numbers.get(name, 0.0)) for name in LOSS_METRICS):
            self.status = "diverged"
            raise CutShort
        if weights is not None:
            self._keep_if_best(epoch, weights)
        if self._goes_on and not self._goes_on(self.output.history):
            self.status = "stopped"
            raise CutShort

    def start_weights(self) -> Any:
        """The weights of the config's stage, or None. In an evaluation, the weights to score."""
        return None if self._start is None else torch_state.from_bytes(self._start)

    def checkpoint(self, state: Any) -> None:
        """Offer the state to resume from. Call it after `report`; it is saved when worthwhile."""
        started = time.monotonic()
        if not self._journal or started < (self._checkpoint_due or 0.0):
            return
        stored = torch_state.to_bytes([state, torch_state.generator_states()])
        if self._checkpoint_due is None:
            torch_state.require_loadable(stored)
        self.save_progress(stored)
        ended = time.monotonic()
        self._checkpoint_due = ended + WORK_PER_CHECKPOINT * (ended - started)

    def restore(self) -> Any:
        """The last checkpoint's state, or None. Call it once, just before the first epoch.

        It also puts back what was reported until then, and the global random generators.
        """
        if (stored := self.resume()) is None:
            return None
        state, generators = torch_state.from_bytes(stored)
        torch_state.restore_generators(generators, self.device)
        return state

    def save_progress(self, state: bytes) -> None:
        """As `checkpoint`, at once, and with neither torch nor the random generators."""
        if self._journal:
            self._journal.save(state, self.output)

    def resume(self) -> bytes | None:
        """What `save_progress` was last given, if today's version gave it. The reports return."""
        if (saved := self._journal.load() if self._journal else None) is None:
            return None
        state, self.output = saved
        return state

    def attach(self, name: str, table: Mapping[str, Any] | list[dict[str, Any]]) -> None:
        """Store a small table, such as per-image predictions, beside the trial's numbers."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
            raise ValueError(f"An attachment's name takes letters, digits, _ and -, not {name!r}.")
        arrow = pa.Table.from_pylist(table) if isinstance(table, list) else pa.table(dict(table))
        pq.write_table(arrow, buffer := io.BytesIO(), store_schema=False)
        self.output.attachments[name] = buffer.getvalue()

    def _keep_if_best(self, epoch: int, weights: Any) -> None:
        output, rank = self.output, self._selection.rank
        kept = output.weights_epoch
        if kept is None or rank(epoch, output.history[epoch]) >= rank(kept, output.history[kept]):
            stored = torch_state.to_bytes(weights)
            if kept is None:
                torch_state.require_loadable(stored)
            output.weights, output.weights_epoch = stored, epoch


def as_numbers(metrics: Mapping[str, Any]) -> dict[str, float]:
    if not isinstance(metrics, Mapping):
        raise TypeError(f"Metrics must be a mapping from names to numbers, not {metrics!r}.")
    numbers: dict[str, float] = {}
    for name, value in metrics.items():
        if isinstance(name, str) and isinstance(value, Mapping):
            numbers |= {f"{name}/{part}": inner for part, inner in as_numbers(value).items()}
            continue
        alone = hasattr(value, "item") and math.prod(getattr(value, "shape", (0,))) == 1
        number = value.item() if alone else value
        if number is ...:
            number = math.nan  # A sketch of a space runs before its metric is written.
        if not isinstance(name, str) or not isinstance(number, int | float):
            raise TypeError(f"A metric needs a name and one number, not {name!r}: {value!r}.")
        numbers[name] = number if isinstance(number, Folded) else float(number)
    return numbers
