"""The reports in a file that a program writes: CSV, JSON Lines, or TensorBoard's events."""

import glob
import json
import math
import os
from collections import defaultdict
from dataclasses import replace
from itertools import groupby, pairwise
from pathlib import Path

from study.running.epochs import Epochs, Row
from study.spec.command import EPOCH
from study.spec.errors import Mistake
from study.spec.selection import History, add_to
from study.store.columns import columns_in, is_number
from study.store.numbers import unwrapped
from study.store.text import decode_text

EVENTS = "tfevents"
STEP = "step"
GROUPINGS = ("split", "phase", "mode", "stage", "set", "subset", "dataset", "metric", "tag")
"""Columns that say what a row's numbers are of, and so enter their names."""

Contents = dict[str, list[Row]]
"""The rows of each file."""


class FileReports:
    """A logger may write its file anew at any time, so each look reads all of it."""

    needs_order = False

    def __init__(self, name: str, pattern: Path, folder: Path) -> None:
        self._name, self._folder = name, folder
        self._pattern = glob.escape(str(pattern)).replace("[*]", "*")
        self._starts: list[Contents] = []
        """What there was when each attempt began."""

    def resume(self, state: bytes) -> bool:
        self._starts = json.loads(state)
        try:
            return all(epochs.can_go_on for epochs in self._numbered(has_ended=False))
        except Mistake:
            return False

    def begin(self) -> bytes:
        self._starts.append(self._read(has_ended=False))
        if any(self._starts[0].values()):
            raise Mistake(f"metrics_file fits {min(self._starts[0])}, which is one of the inputs")
        return json.dumps(self._starts).encode()

    def hear(self, printed: str) -> None:
        """The lines are only for the log."""

    def history(self, has_ended: bool) -> History:
        history: History = {}
        try:
            for epochs in self._numbered(has_ended):
                add_to(history, epochs.settled(has_ended))
        except Mistake:
            if has_ended:  # Until then, the file may be half written.
                raise
        if has_ended and not history:
            raise Mistake(f"the program wrote no numbers to {self._name}, in {self._folder}")
        if has_ended:
            # Loggers put a final test in an epoch of its own, and score less often than they train.
            rows = (history[epoch] for epoch in sorted(history))
            history[max(history)] = {name: value for row in rows for name, value in row.items()}
        return history

    def _numbered(self, has_ended: bool) -> list[Epochs]:
        counters: dict[str, Epochs] = defaultdict(Epochs)
        for before, after in pairwise([*self._starts, self._read(has_ended)]):
            for epochs in counters.values():
                epochs.restart()
            news = {file: _new(before.get(file, []), rows) for file, rows in after.items()}
            rows = _joined({file: rows for file, rows in news.items() if rows})
            has_epochs = any(EPOCH in row for row in rows)
            if has_epochs:
                counters.setdefault("", Epochs(awaits_epoch=True))
            for row in rows:
                if has_epochs or STEP not in row:
                    counters[""].add(row)
                    continue
                # One metric's steps may be batches, and another's epochs.
                for name in sorted(row.keys() - {STEP}):
                    counters[name].add({EPOCH: row[STEP], name: row[name]})
        return list(counters.values())

    def _read(self, has_ended: bool) -> Contents:
        contents = {}
        for match in map(Path, glob.glob(self._pattern)):  # noqa: PTH207
            for path in match.rglob(f"*{EVENTS}*") if match.is_dir() else [match]:
                rows = _events(path) if EVENTS in path.name else _table(path, has_ended)
                contents[str(path.relative_to(self._folder))] = rows
        return contents


def _new(before: list[Row], after: list[Row]) -> list[Row]:
    """The new rows: all, if the file was written anew. As text, NaN equals NaN."""
    kept = json.dumps(after[: len(before)], sort_keys=True) == json.dumps(before, sort_keys=True)
    return after[len(before) :] if kept else after


def _joined(contents: Contents) -> list[Row]:
    """A name that several of TensorBoard's folders have is told apart by the folder's."""
    if len(contents) > 1 and not all(EVENTS in Path(file).name for file in contents):
        raise Mistake(f"metrics_file fits {' and '.join(sorted(contents))}. Name only one")
    folders = defaultdict(set)
    for file, rows in contents.items():
        for name in {name for row in rows for name in row} - {EPOCH, STEP}:
            folders[name].add(Path(file).parent)

    def full(name: str, folder: Path) -> str:
        if len(folders[name]) < 2:
            return name
        return f"{folder.relative_to(os.path.commonpath(folders[name]))}/{name}".removeprefix("./")

    files = sorted(map(Path, contents), key=lambda file: file.name)  # It starts with the time.
    return [
        {full(name, file.parent): value for name, value in row.items()}
        for file in files
        for row in contents[str(file)]
    ]


def _table(path: Path, has_ended: bool) -> list[Row]:
    try:
        content = decode_text(path.read_bytes(), path.name)
    except FileNotFoundError:
        return []
    if not (content := content if has_ended else content[: content.rfind("\n") + 1]).strip():
        return []
    columns = columns_in(Path(path.name), content, [EPOCH, STEP])
    plain = [[unwrapped(c) if isinstance(c, str) else c for c in cells] for cells in columns.cells]
    columns = replace(columns, cells=plain)
    counts = {columns.find(name): name for name in (EPOCH, STEP)}
    prefixes = [""] * len(columns.places)
    for heading in filter(None, map(columns.find, GROUPINGS)):
        groups = columns.column(heading)
        if len({str(group) for group in groups if group and not is_number(group)}) > 1:
            prefixes = [f"{p}{g}/" if g else p for p, g in zip(prefixes, groups, strict=True)]
    rows: list[Row] = [{} for _ in prefixes]
    for heading, cells in zip(columns.headings, plain, strict=True):
        if heading and (heading in counts or any(map(_is_value, cells))):
            for place, value in enumerate(columns.numbers(heading)):
                if not math.isnan(value) or _is_value(cells[place]):
                    rows[place][counts.get(heading, prefixes[place] + heading)] = value
    return rows


def _is_value(cell: object) -> bool:
    return is_number(cell) or str(cell).lower() == "nan"


def _events(path: Path) -> list[Row]:
    """Lightning and Hugging Face's Trainer log the epoch as a scalar."""
    try:
        from tensorboard.backend.event_processing.event_file_loader import EventFileLoader
        from tensorboard.util.tensor_util import make_ndarray
    except ImportError:
        raise Mistake("reading TensorBoard's files needs `pip install tensorboard`") from None
    rows = []
    for step, events in groupby(EventFileLoader(str(path)).Load(), lambda event: event.step):
        row = {}
        for value in (value for event in events for value in event.summary.value):
            if (array := make_ndarray(value.tensor)).ndim == 0 and array.dtype.kind in "fiu":
                # By way of text, so that a 32-bit 0.9 stays 0.9.
                row[EPOCH if value.tag == "train/epoch" else value.tag] = float(str(array))
        if row := {name: value for name, value in row.items() if name != "hp_metric"}:
            rows.append({STEP: step} | row)
    return rows
