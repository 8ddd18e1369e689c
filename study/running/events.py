"""What a launch tells whoever listens. Nothing in `running` prints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from study.claims.contrasts import Decision
    from study.planning.jobs import Job
    from study.planning.plan import Plan
    from study.running.tracker import Progress
    from study.spec.claims import Claim
    from study.store.records import Failure, Record
    from study.store.table import StudyTable
    from study.store.tasks import Task


@dataclass(frozen=True)
class Placement:
    """Where an executor will run the trials."""

    cpus: float
    gpus: float
    slots: int
    """How many can run at once."""
    nodes: int | None = None
    """The nodes of a cluster that the launch has joined."""
    notes: tuple[str, ...] = ()
    dashboard: str = ""
    token_file: str = ""

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))


class Listener(Protocol):
    def planned(self, plan: "Plan", jobs: "list[Job]") -> None: ...

    def keeps_old_results(self, plan: "Plan") -> bool:
        """Asked before `planned`, of results whose version cannot be told."""

    def finished(self, plan: "Plan", records: "list[Record]") -> None: ...

    def placed(self, placement: Placement) -> None: ...

    def progressed(self, progress: "Progress") -> None:
        """The listener hears this from another thread too."""

    def failed(self, task: "Task", failure: "Failure") -> None: ...

    def decided(self, plan: "Plan", claim: "Claim", decision: "Decision") -> None: ...

    def noted(self, text: str) -> None: ...

    def ended(self, plan: "Plan", table: "StudyTable") -> None: ...
