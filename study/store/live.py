"""What a trial leaves while it runs: small Parquet files of its reports, and one checkpoint."""

import io
import itertools
import json
import re
import time
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

import pyarrow as pa

from study.spec.selection import History, add_to
from study.spec.trial import Output
from study.store.files import Files
from study.store.layout import LIVE
from study.store.parquet import add_folds, folds_to_bytes, history_from_bytes, history_to_bytes
from study.store.records import Inputs, attempt_number, checksum
from study.store.throttle import Throttle

LIVE_FILE = re.compile(rf"{LIVE}/(\w+)/(\d+-[0-9a-f]+)\.(\d+)\.(-?\w+)(?:\.(\w+))?\.(parquet|zip)")


@dataclass(frozen=True)
class LiveFile:
    path: str
    attempt: str
    sequence: int
    tag: str
    """A report's epoch, or what a checkpoint may be resumed by."""
    is_checkpoint: bool
    code: str = ""
    """The hash of the code that made a report."""


def list_live(files: Files, trial: str | None = None) -> dict[str, list[LiveFile]]:
    """The files of every unfinished trial, or of one, the oldest first."""
    found = defaultdict(list)
    for path in files.paths(f"{LIVE}/{trial}" if trial else LIVE):
        if match := LIVE_FILE.fullmatch(path):
            key, attempt, sequence, tag, code, suffix = match.groups("")
            found[key].append(LiveFile(path, attempt, int(sequence), tag, suffix == "zip", code))
    for listed in found.values():
        listed.sort(key=lambda file: (attempt_number(file.attempt), file.attempt, file.sequence))
    return dict(found)


def reports(listed: Iterable[LiveFile]) -> list[LiveFile]:
    """The newest attempt's reports. It repeats what it restored, so older ones add nothing."""
    every = [file for file in listed if not file.is_checkpoint]
    return [file for file in every if file.attempt == every[-1].attempt]


def checkpoints(listed: Iterable[LiveFile], tags: Sequence[str] = ()) -> list[LiveFile]:
    """The checkpoints: all, or those that a trial with these tags may resume from."""
    return [file for file in listed if file.is_checkpoint and (not tags or file.tag in tags)]


def last_epoch(listed: Iterable[LiveFile]) -> int | None:
    return max((int(file.tag) for file in reports(listed)), default=None)


def live_history(files: Files, listed: Iterable[LiveFile]) -> History:
    history: History = {}
    for file in reports(listed):
        # The trial may finish, and clear these files, while they are being read.
        with suppress(OSError, pa.ArrowException):
            add_to(history, history_from_bytes(files.read(file.path)))
    return history


class Reading(Protocol):
    def so_far(self) -> Inputs: ...

    def resumes(self, inputs: Inputs) -> bool:
        """Whether a checkpoint of these inputs is today's. If so, they are the call's too."""


@dataclass
class LiveJournal:
    """One attempt's journal. It resumes only from a checkpoint of its tags, start and inputs."""

    files: Files
    name: str
    """The attempt's, as its record will have it."""
    earlier: list[LiveFile]
    code: str
    tags: Sequence[str]
    reading: Reading
    start: str | None
    warn: Callable[[str], None]
    tell: Callable[[History], None]

    def __post_init__(self) -> None:
        self.began, self._sequence = time.monotonic(), itertools.count(1)
        self._saved: tuple[str, Inputs] | None = None
        self._unwritten: History = {}
        self._throttle = Throttle(self._write_reports)
        self._old_checkpoints = [file.path for file in checkpoints(self.earlier)]

    @property
    def seconds(self) -> float:
        """Time spent on the trial, with that before the checkpoint that it resumed from."""
        return time.monotonic() - self.began

    def append(self, history: History) -> None:
        with self._throttle.lock:
            add_to(self._unwritten, history)
            self._throttle.ask()
        self._saved = None
        self.tell(history)

    def close(self) -> None:
        self._throttle.cancel()

    def save(self, state: bytes, output: Output) -> None:
        # A program offers the same few bytes at each look, in case it has read something new.
        if (checksum(state), inputs := self.reading.so_far()) == self._saved:
            return
        facts = {"seconds": self.seconds, "weights_epoch": output.weights_epoch, "inputs": inputs}
        path = self._next_path(f"{self.tags[0]}.zip")
        with self.files.writing(path) as file, zipfile.ZipFile(file, "w") as archive:
            archive.writestr("facts.json", json.dumps({**facts, "start": self.start}))
            archive.writestr("state.pt", state)
            archive.writestr("weights.pt", output.weights or b"")
            archive.writestr("metrics.parquet", history_to_bytes(output.history))
            archive.writestr("folds.parquet", folds_to_bytes(output.history))
            for name, table in output.attachments.items():
                archive.writestr(f"attachments/{name}", table)
        for old in self._old_checkpoints:
            self.files.delete(old)
        self._old_checkpoints, self._saved = [path], (checksum(state), inputs)

    def load(self) -> tuple[bytes, Output] | None:
        for path in (file.path for file in checkpoints(reversed(self.earlier), self.tags)):
            try:
                with zipfile.ZipFile(io.BytesIO(self.files.read(path))) as archive:
                    members = {name: archive.read(name) for name in archive.namelist()}
                facts = json.loads(members.pop("facts.json"))
                state, weights = members.pop("state.pt"), members.pop("weights.pt")
                history = history_from_bytes(members.pop("metrics.parquet"))
            except Exception:  # Damage to an archive's own headers raises errors of many types.
                self.warn(f"The checkpoint {path} is damaged, so its trial starts again.")
                continue
            if facts["start"] != self.start or not self.reading.resumes(facts.get("inputs", {})):
                continue
            self.began -= facts["seconds"]
            if history:
                self.append({epoch: dict(numbers) for epoch, numbers in history.items()})
            add_folds(history, members.pop("folds.parquet", None))
            attachments = {name.partition("/")[2]: table for name, table in members.items()}
            return state, Output(history, weights or None, facts["weights_epoch"], attachments)
        return None

    def _write_reports(self) -> None:
        history, self._unwritten = self._unwritten, {}
        path = self._next_path(f"{max(history)}.{self.code}.parquet")
        self.files.write(path, history_to_bytes(history))

    def _next_path(self, ending: str) -> str:
        return f"{LIVE}/{self.name}.{next(self._sequence):06d}.{ending}"
