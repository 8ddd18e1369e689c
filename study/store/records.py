"""The record of one attempt at a trial or an evaluation, and how it is committed.

An attempt's files are immutable. Its JSON record is written last and holds their checksums,
so an attempt either counts whole or not at all, on file systems with no rename too.
"""

import hashlib
import json
import re
import secrets
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pydantic import TypeAdapter

from study.spec.selection import Selection
from study.spec.trial import Output
from study.store.files import Files
from study.store.keys import TaskKey
from study.store.layout import FORMAT, TRIALS
from study.store.parquet import folds_to_bytes, history_to_bytes

RECORD = "json"
METRICS = "parquet"
FOLDS = "folds"
WEIGHTS = "pt"
LOG = "log"
ATTEMPT_FILE = re.compile(r"(\d{4,}-[0-9a-f]{6})\.(.+)")

BUNDLED = "shapestudy"
"""The input that stands for the bundled code."""
OLD = "old-"

Inputs = dict[str, str]
"""The digest of each definition and file that a result depends on."""
FailureKind = Literal["error", "out of memory", "timeout", "stage", "lost", "storage", "selection"]


@dataclass(frozen=True)
class Failure:
    kind: FailureKind
    summary: str
    traceback: str = ""

    @property
    def waits_for_retry(self) -> bool:
        """The other kinds are no fault of the trial, so no later launch needs a flag for them."""
        return self.kind in ("error", "out of memory", "timeout")


@dataclass(frozen=True)
class Start:
    """The weights that a trial started from, or that an evaluation scored."""

    trial: str
    attempt: str
    checksum: str

    @property
    def name(self) -> str:
        return f"{self.trial}/{self.attempt}"


@dataclass(frozen=True)
class Record:
    key: TaskKey
    attempt: str
    status: Literal["done", "diverged", "stopped", "failed"]
    format: int = FORMAT
    function: str = ""
    config: Any = None
    seed: int = 0
    data: dict[str, str] = field(default_factory=dict)
    code: str = ""
    git: str | None = None
    versions: dict[str, str] = field(default_factory=dict)
    device: str = ""
    threads: int = 1
    seconds: float = 0.0
    finished: str = ""
    cost_kind: str = ""
    cost_units: float = 1.0
    selection: Selection = field(default_factory=Selection)
    selected_epoch: int | None = None
    lacks_metric: bool = False
    """One that its rule reads. `selected_epoch` is then the last, and counts for other rules."""
    weights_epoch: int | None = None
    start: Start | None = None
    for_weights: bool = False
    """Whether it ran only for weights that were not kept. It replaces no other rule's result."""
    checksums: dict[str, str] = field(default_factory=dict)
    failure: Failure | None = None
    version: str = ""
    """A hash of `inputs`. After a `+`, a mark if that version had been run before."""
    inputs: Inputs = field(default_factory=dict)
    home: str = ""
    """The project's folder, if an input lies beside it."""

    @property
    def name(self) -> str:
        return f"{self.key}/{self.attempt}"

    @property
    def stage(self) -> Start | None:
        """The attempt that a training started from."""
        return self.start if self.key.trains else None

    @property
    def basis(self) -> str:
        return self.version.partition("+")[0]

    @property
    def is_old(self) -> bool:
        return self.version.startswith(OLD)

    @property
    def stored_bytes(self) -> int:
        """The size of the attempt's files at its commit. Each checksum ends in a length."""
        return sum(int(checksum.partition("-")[2]) for checksum in self.checksums.values())

    def path(self, suffix: str) -> str:
        return f"{TRIALS}/{self.key}/{self.attempt}.{suffix}"


RECORD_JSON = TypeAdapter(Record)


def with_version(record: Record) -> Record:
    """Format 1 had no versions. All that is known of its inputs is the bundled code's revision."""
    if record.version:
        return record
    asked = version_of([record.code, record.function, record.config])
    return replace(record, version=OLD + asked, inputs={BUNDLED: "1"})


def version_of(inputs: object) -> str:
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()[:16]


def checksum(content: bytes) -> str:
    return f"{zlib.crc32(content):08x}-{len(content)}"


def attachment_suffix(name: str) -> str:
    return f"{name}.parquet"


def attempt_number(attempt: str) -> int:
    return int(attempt.partition("-")[0])


def next_attempt(earlier: Iterable[str]) -> str:
    """An attempt's name, ordered with no clock. Its random part keeps a leftover writer off."""
    return f"{max(map(attempt_number, earlier), default=0) + 1:04d}-{secrets.token_hex(3)}"


def commit(files: Files, record: Record, output: Output) -> Record:
    contents = {attachment_suffix(name): table for name, table in output.attachments.items()}
    if record.status != "failed":
        contents[METRICS] = history_to_bytes(output.history)
    if folds := folds_to_bytes(
        {e: n for e, n in output.history.items() if e == record.selected_epoch}
    ):
        contents[FOLDS] = folds
    if output.weights is not None and record.status == "done":
        contents[WEIGHTS] = output.weights
    record = replace(record, checksums={name: checksum(data) for name, data in contents.items()})
    contents[RECORD] = RECORD_JSON.dump_json(record, indent=1)
    try:
        for suffix, content in contents.items():
            files.write(record.path(suffix), content)
    except OSError:
        # On a full disk, the space is better left to the other trials.
        for suffix in reversed(contents):
            files.delete(record.path(suffix))
        raise
    return record
