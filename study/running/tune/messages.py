"""What the launcher and the Ray process say to each other."""

from dataclasses import dataclass, field
from pathlib import Path

from study.planning.tasks import Contest


@dataclass(frozen=True)
class Node:
    id: str
    address: str
    cpus: float
    gpus: float


@dataclass(frozen=True)
class Ready:
    dashboard: str
    nodes: list[Node]


@dataclass(frozen=True)
class Broken:
    cause: str


@dataclass(frozen=True)
class Setting:
    """What every worker of one study needs."""

    study: str
    results: str
    snapshot: bytes
    git: str | None
    threads: int
    environment: dict[str, str]


@dataclass(frozen=True)
class Survey:
    """Asks each node what it sees. The answer is a list of `Finding`."""

    nodes: list[Node]
    setting: Setting
    data_root: Path
    data: bytes
    probe: str


@dataclass(frozen=True)
class Finding:
    node: Node
    cuda_works: bool = False
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """Starts a Tuner, which sends `Wanted` until the answer is `NoMoreJobs`."""

    setting: Setting
    cpus: float
    gpus: float
    slots: int


@dataclass(frozen=True)
class Wanted:
    """Asks for a job. The answer is an `Assignment`, None for not yet, or `NoMoreJobs`."""


@dataclass(frozen=True)
class Assignment:
    trial: str
    label: str
    job: bytes
    contest: Contest | None


@dataclass(frozen=True)
class NoMoreJobs:
    pass


@dataclass(frozen=True)
class Started:
    trial: str


@dataclass(frozen=True)
class Ended:
    trial: str
    outcome: bytes


@dataclass(frozen=True)
class Lost:
    trial: str
    cause: str
