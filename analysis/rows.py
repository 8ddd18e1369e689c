"""Which row of a table is each run's result."""

import math
from collections import defaultdict
from collections.abc import Sequence

from study.spec.errors import Mistake, require, unknown
from study.spec.wording import count, some
from study.store.columns import Columns
from study.store.manifest import Label, cell_name

NAMED = 4
FINISHED = {"complete", "completed", "finished", "terminated", "done", "success", "succeeded"}
UNFINISHED = {"pruned", "fail", "failed", "error", "crashed", "killed", "interrupted", "stopped"}
UNFINISHED |= {"running", "waiting", "pending", "scheduled", "queued", "paused", "preempted"}
"""As Optuna, Weights & Biases, MLflow, Tune and Sacred mark a run."""

Key = tuple[Label, ...]
"""A cell's level of each factor, or None where the factor does not apply."""
Run = tuple[Key, int]
Result = tuple[float | None, str | None]
"""A run's value, or why it has none."""


class Rows:
    def __init__(
        self, columns: Columns, metric: str, factors: list[str], seed: str, epoch: int | str | None
    ) -> None:
        headings = columns.headings
        self.is_ours = {"metric", "value"} <= {*headings} and metric not in headings
        """Whether it has a row for each metric, as a study's table does."""
        if self.is_ours and not factors and "seed" in headings:
            factors = [name for name in headings[: headings.index("seed")] if name != "trial"]
        if not factors:
            raise Mistake("Name the columns that are factors, with --factors A,B or factors=[...].")
        self.factors, self.notes = factors, list[str]()
        self._columns, self._metric, self._epoch = columns, metric, epoch
        self._heading = "value" if self.is_ours else metric
        self._values = columns.numbers(self._heading)
        self._taken = {*map(columns.find, [metric, *factors, seed])}
        self._marks, self._has_states = self._states()
        self._runs = self._rows_by_run(seed)
        self._clock = step = None
        if self.is_ours or epoch is not None or any(rows[1:] for rows in self._runs.values()):
            step = self._other("step", "global_step")
            self._clock = self._other("epoch", "training_iteration") or step
        self._epochs, self._steps = self._counts(self._clock), self._counts(step)

    def cells(self) -> dict[Key, dict[int, Result]]:
        self._refuse_repeats()
        results = self._at_selected_epoch() if self._epoch is None else None
        cells: dict[Key, dict[int, Result]] = defaultdict(dict)
        for (key, seed), result in (results or self._at_epoch()).items():
            cells[key][seed] = result
        return cells

    def _other(self, *names: str) -> str | None:
        found = (self._columns.find(name) for name in names)
        return next((heading for heading in found if heading not in {None, *self._taken}), None)

    def _counts(self, heading: str | None) -> list[float]:
        numbers = self._columns.numbers(heading) if heading else [math.nan] * len(self._values)
        return [-math.inf if math.isnan(number) else number for number in numbers]

    def _states(self) -> tuple[list[str | None], bool]:
        """For each row, the mark of a run that did not finish."""
        heading = self._other("state", "status")
        cells = self._columns.levels(heading) if heading else [None] * len(self._values)
        states = [str(cell or "").rpartition(".")[2].lower() for cell in cells]
        unfinished = {*states} - FINISHED - {""} if FINISHED & {*states} else UNFINISHED
        marks = [f"marked {state}" if state in unfinished else None for state in states]
        return marks, bool(FINISHED & {*states})

    def _rows_by_run(self, seed_column: str) -> dict[Run, list[int]]:
        columns, unplaced = self._columns, []
        keys = list(zip(*map(columns.levels, self.factors), strict=True))
        if any("seed" in name.lower() for name in columns.headings) or seed_column != "seed":
            seeds = columns.numbers(seed_column)
        else:
            seeds = [0.0] * len(keys)
            self.notes.append("There is no seed column, so each cell is one run, with no interval.")
        runs: dict[Run, list[int]] = defaultdict(list)
        for row in self._rows_of_metric() if self.is_ours else range(len(keys)):
            if math.isnan(seeds[row]) or not levels_of(self.factors, keys[row]):
                unplaced.append(columns.places[row])
                continue
            where = f"{columns.name}, {columns.places[row]}: {seed_column}"
            require(seeds[row].is_integer(), where, "a whole number", seeds[row])
            runs[keys[row], int(seeds[row])].append(row)
        if not runs:
            raise Mistake(f"{columns.name} has no row with a seed and a level.")
        if unplaced:
            self.notes.append(f"Left out, with no seed or no level: {some(unplaced, NAMED)}.")
        # A log has rows for other metrics, in which this one is blank.
        cells = columns.column(self._heading)
        return {
            run: [row for row in rows if self._marks[row] or cells[row] not in (None, "")] or rows
            for run, rows in runs.items()
        }

    def _rows_of_metric(self) -> list[int]:
        metrics = self._columns.column("metric")
        if not (rows := [row for row, name in enumerate(metrics) if name == self._metric]):
            raise unknown("metric", self._metric, dict.fromkeys(metrics))
        stages = self._columns.column("stage") if self._other("stage") else [None] * len(metrics)
        return [row for row in rows if not stages[row]] or rows

    def _refuse_repeats(self) -> None:
        repeated = {}
        for run, rows in self._runs.items():
            by_time = defaultdict(list)
            for row in (row for row in rows if not self._marks[row]):
                by_time[self._time(row)].append(row)
            for copies in (copies for copies in by_time.values() if len(copies) > 1):
                places = some([self._columns.places[row] for row in copies], 3)
                repeated[f"{self._name(run)} ({places})"] = copies
        values, name = self._values, self._columns.name
        if clashes := [run for run in repeated if len({str(values[n]) for n in repeated[run]}) > 1]:
            others = self._columns.differing(repeated[clashes[0]], [self._heading])
            cause = f" They differ in {some(others, 6)}: name a missing factor or the seed column."
            raise Mistake(
                f"{name} repeats {count(len(clashes), 'run')} with other values: "
                f"{some(clashes, NAMED, '; ')}.{cause if others else ''} Keep one row for each run."
            )
        if repeated:
            self.notes.append(f"Repeated, and counted once: {some([*repeated], NAMED, '; ')}.")

    def _at_selected_epoch(self) -> dict[Run, Result] | None:
        """None if the table marks no epoch, or was filtered to another."""
        if not (self.is_ours and self._other("selected")):
            return None
        selected = self._columns.levels("selected")
        picks = {run: [row for row in rows if selected[row]] for run, rows in self._runs.items()}
        has_one_epoch = len({*self._epochs}) == 1
        if has_one_epoch and not any(picks.values()):
            return None
        if not all(picks.values()) and (has_one_epoch or not any(picks.values())):
            raise Mistake(
                f"Some trials have no selected row in {self._columns.name}. Keep only the rows "
                "that are `selected`, or give an epoch to read them all at."
            )
        return {
            run: (self._values[rows[0]], None) if rows else (None, "with no selected epoch")
            for run, rows in picks.items()
        }

    def _at_epoch(self) -> dict[Run, Result]:
        asked, results, ends = self._epoch, dict[Run, Result](), {}
        is_number = str(asked).isdecimal()
        require(is_number or asked in (None, "last"), "The epoch", "a number or 'last'", asked)
        if is_number and not self._clock:
            raise Mistake(f"{self._columns.name} has no column of epochs.")
        for run, rows in self._runs.items():
            if is_number:
                rows = [row for row in rows if self._epochs[row] == int(str(asked))]
            last = max(rows, key=lambda row: (self._time(row), not self._marks[row]), default=None)
            if last is None or self._marks[last]:
                results[run] = (
                    None,
                    f"with no epoch {asked}" if last is None else self._marks[last],
                )
            else:
                results[run], ends[run] = (self._values[last], None), self._epochs[last]
        if asked is None and any(len({*map(self._time, rows)}) > 1 for rows in self._runs.values()):
            starts = {min(self._epochs[row] for row in self._runs[run]) for run in ends}
            if len({*ends.values()}) > 1 and not (self._has_states and len(starts) == 1):
                first = min(ends, key=ends.__getitem__)
                raise Mistake(
                    f"In {self._columns.name}, {self._name(first)} ends at {self._clock} "
                    f"{ends[first]:g} and others at {max(ends.values()):g}. Give --epoch last if "
                    "all have finished, or --epoch N to compare those that reached N. If each row "
                    "is a run, a factor is missing."
                )
            self.notes.append(f"Each run is read at its last {self._clock}.")
        return results

    def _time(self, row: int) -> tuple[float, float]:
        return self._epochs[row], self._steps[row]

    def _name(self, run: Run) -> str:
        return f"{cell_name(levels_of(self.factors, run[0]))} seed={run[1]}"


def levels_of(factors: Sequence[str], key: Key) -> dict[str, Label]:
    return {factor: level for factor, level in zip(factors, key, strict=True) if level is not None}
