"""Probes and evaluations measured at every epoch, and the tables that they attach."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cache
from typing import Any

from study import Trial
from study.spec import torch_state
from study.spec.space import score_names
from trainables import generators
from trainables.probes.base import Probe, Scorer, measured


class Follower:
    """An attachment replaces any of its name, so each probe's and epoch's are set aside."""

    def __init__(self, config: Any, scorer: Scorer) -> None:
        self._config, self._scorer = config, scorer
        self.tables: list[tuple[str, str, int, bytes]] = []
        """Each with its name, metric and epoch. A checkpoint must hold them."""

    def measure(self, epoch: int, kept: dict[str, Any]) -> dict[str, float]:
        self._scorer.weights_changed()
        values: dict[str, Any] = {}
        output = self._scorer.trial.output
        others, stored = output.attachments, cache(lambda: _stored_if_finite(kept))
        for metric, followed in self._config.follow.items():
            output.attachments = {}
            if isinstance(followed, Probe):
                values[metric] = measured(followed, self._scorer)
            elif start := stored():
                values |= score_names(metric, self._evaluated(followed, start))
            self.tables += [
                (name, metric, epoch, file) for name, file in output.attachments.items()
            ]
        output.attachments = others
        return values

    def _evaluated(self, evaluation: Any, start: bytes) -> Mapping[str, float]:
        """Just as it would be after training, on a copy of the network and with its own draws."""
        whole, states = self._scorer.trial, torch_state.generator_states()
        trial = Trial(whole.seed, whole.device, whole.data, start=start, code=whole.code)
        trial.output.attachments = whole.output.attachments
        generators.seed_all(trial.seed)
        scores = evaluation(self._config, trial)
        torch_state.restore_generators(states, trial.device)
        return scores if isinstance(scores, Mapping) else {"": scores}

    def attach(self) -> None:
        """One table for each name, with the further columns `metric` and `epoch`."""
        if not self.tables:
            return
        import pyarrow as pa
        import pyarrow.parquet as pq

        named = defaultdict(list)
        for name, metric, epoch, stored in self.tables:
            table = pq.ParquetFile(pa.BufferReader(stored)).read()
            origin = {"metric": metric, "epoch": epoch}
            columns = {column: pa.repeat(value, len(table)) for column, value in origin.items()}
            named[name].append(pa.table(columns | {c: table[c] for c in table.column_names}))
        for name, tables in named.items():
            whole = pa.concat_tables(tables, promote_options="permissive")
            self._scorer.trial.attach(name, {c: whole[c] for c in whole.column_names})


def _stored_if_finite(kept: dict[str, Any]) -> bytes:
    """An evaluation never meets diverged weights, and may raise on them."""
    finite = all(tensor.isfinite().all() for tensor in kept["state"].values())
    return torch_state.to_bytes(kept) if finite else b""
