"""The units of a plan, which travel from the launcher to the workers."""

from dataclasses import dataclass, field
from typing import Any

from study.planning.code_hash import short_hash
from study.spec.inputs import Cost
from study.spec.search import EarlyStopping
from study.spec.selection import Curve, Selection
from study.store.manifest import Label


@dataclass(frozen=True)
class Task:
    """One call whose result is recorded: a training, or an evaluation."""

    name: str
    function: str
    config: Any
    data: dict[str, str]
    code: str
    cost: Cost
    payload: bytes
    """The function, its config and its data, pickled. It is never stored."""


@dataclass(frozen=True)
class StageReference:
    name: str
    trial: str
    selection: Selection


@dataclass
class PlannedTrial:
    id: str
    seed: int
    label: str
    levels: dict[str, Label]
    training: Task
    selection: Selection
    start: StageReference | None
    evaluations: dict[str, Task] = field(default_factory=dict)
    """By evaluation id."""

    def key(self, evaluation: str | None = None) -> str:
        return self.id if evaluation is None else f"{self.id}/{evaluation}"

    def task(self, evaluation: str | None = None) -> Task:
        return self.training if evaluation is None else self.evaluations[evaluation]

    @property
    def checkpoint_tag(self) -> str:
        """A checkpoint resumes only under the code and the selection rule that made it."""
        return short_hash(f"{self.training.code} {self.selection}")


@dataclass(frozen=True)
class Contest:
    """What a trial that may be stopped early is judged by."""

    search: str
    metric: str
    sign: int
    rule: EarlyStopping
    rivals: dict[str, Curve]
    """The search's ended trials, by id."""


@dataclass(frozen=True)
class Job:
    """What one worker is to do for one trial."""

    trial: PlannedTrial
    train: bool
    evaluations: tuple[str, ...]
    for_weights: bool = False

    @property
    def tasks(self) -> list[Task]:
        steps = [None, *self.evaluations] if self.train else self.evaluations
        return [self.trial.task(step) for step in steps]
