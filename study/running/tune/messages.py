"""What the launcher, the Ray process and its workers say to each other."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from study.running.events import Placement
from study.running.worker import Outcome
from study.spec.selection import History


@dataclass(frozen=True)
class Node:
    id: str
    address: str
    cpus: float
    gpus: float


@dataclass(frozen=True)
class Demand:
    """What one trial needs. The answer is the list of `Node`, after a `Note` if it must wait."""

    cpus: float
    gpus: float

    def __str__(self) -> str:
        return f"{self.cpus:g} CPUs and {self.gpus:g} GPUs"

    def slots(self, node: Node) -> int:
        by_cpus = int(node.cpus / self.cpus + 1e-9)
        if not (gpus := self.gpus):
            return by_cpus
        # A share cannot span two cards.
        by_gpus = int(node.gpus) * int(1 / gpus + 1e-9) if gpus < 1 else int(node.gpus // gpus)
        return min(by_cpus, by_gpus)


@dataclass(frozen=True)
class Broken:
    cause: str


@dataclass(frozen=True)
class WorkerSetup:
    """What every worker of one study needs."""

    study: str
    scale: str
    results: str
    snapshot: bytes
    git: str | None
    timeout: float | None


@dataclass(frozen=True)
class Survey:
    """Asks each node what it sees. The answer is a list of `NodeReport`."""

    nodes: list[Node]
    setup: WorkerSetup
    data_root: Path
    data: bytes
    probe: str


@dataclass(frozen=True)
class NodeReport:
    node: Node
    gpu_fault: str | None = None
    """Why torch cannot use its GPUs, if it has any."""
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """Starts a Tuner, which sends `Wanted` until the answer is `NoMoreJobs`."""

    setups: dict[str, WorkerSetup]
    """By study."""
    deadline: float
    placement: Placement
    loggers: tuple[str, ...]
    callbacks: bytes

    @property
    def watched(self) -> bool:
        """By loggers or callbacks, which want every epoch, and a failure as Tune's own error."""
        return bool(self.loggers or self.callbacks)


@dataclass(frozen=True)
class Wanted:
    """Asks for a job. The answer is an `Assignment`, None for not yet, or `NoMoreJobs`."""


@dataclass(frozen=True)
class Assignment:
    study: str
    trial: str
    label: str
    config: dict[str, Any]
    """What Tune shows of the trial: its levels, seed and id."""
    job: bytes
    judged: bool


@dataclass(frozen=True)
class NoMoreJobs:
    pass


@dataclass(frozen=True)
class Started:
    trial: str


@dataclass(frozen=True)
class News:
    """From a worker: its reports since the last, and at the end its outcome.

    For the reports of a trial that is judged, the launcher answers whether it goes on.
    """

    trial: str
    reported: History
    outcome: Outcome | None = None


@dataclass(frozen=True)
class Lost:
    trial: str
    cause: str


@dataclass(frozen=True)
class Note:
    text: str


@dataclass(frozen=True)
class Finished:
    """A watched Tuner has ended. With those of each callback's attributes that pickle."""

    attributes: list[dict[str, bytes]]
