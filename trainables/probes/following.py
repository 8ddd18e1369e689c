"""Probes measured at every epoch, and the tables that they attach."""

from collections import defaultdict
from collections.abc import Mapping

from trainables.probes.base import Probe, Scorer, measured


class Follower:
    """An attachment replaces any of its name, so each probe's and epoch's are set aside."""

    def __init__(self, probes: Mapping[str, Probe], scorer: Scorer) -> None:
        self._probes, self._scorer = probes, scorer
        self.tables: list[tuple[str, str, int, bytes]] = []
        """Each with its name, metric and epoch. A checkpoint must hold them."""

    def measure(self, epoch: int) -> dict[str, float]:
        self._scorer.weights_changed()
        values, output = {}, self._scorer.trial.output
        others = output.attachments
        for metric, probe in self._probes.items():
            output.attachments = {}
            values[metric] = measured(probe, self._scorer)
            self.tables += [
                (name, metric, epoch, file) for name, file in output.attachments.items()
            ]
        output.attachments = others
        return values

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
