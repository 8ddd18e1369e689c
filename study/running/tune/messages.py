"""What the launcher sends to the Ray process and its workers, and what it learns of the nodes.

A message is a tuple that starts with a verb. `driver.py` hears the launcher's, and `executor.py`
those of a Tuner.
"""

from dataclasses import dataclass, field

from study.running.events import Placement


@dataclass
class Node:
    id: str
    address: str
    cpus: float
    gpus: float
    gpu_fault: str | None = None
    """Why torch cannot use its GPUs, if it has any."""
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Demand:
    """What one trial needs. With `gpus` None, it takes one if there is one."""

    cpus: float
    gpus: float | None

    def __str__(self) -> str:
        return f"{self.cpus:g} CPUs and {self.gpus or 0:g} GPUs"

    def slots(self, node: Node) -> int:
        by_cpus = int(node.cpus / self.cpus + 1e-9)
        if not (gpus := self.gpus):
            return by_cpus
        # A share cannot span two cards.
        by_gpus = int(node.gpus) * int(1 / gpus + 1e-9) if gpus < 1 else int(node.gpus // gpus)
        return min(by_cpus, by_gpus)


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
class Run:
    """One Tuner's orders."""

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
