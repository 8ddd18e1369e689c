"""What travels from the launcher to a worker."""

import functools
import importlib
import pickle
import sys
from dataclasses import dataclass
from typing import Any

from study.planning.code.statements import short_hash
from study.planning.versions.planned import Code
from study.spec.plannable import Cost
from study.store.records import Record
from study.store.tasks import Task


@dataclass(frozen=True)
class Prelude:
    """What brings another process to where the launcher's is, before it unpickles a call."""

    modules: tuple[str, ...] = ()
    main: bytes = b""
    space_call: bytes = b""
    """The space's function and its arguments, if calling it changes its module."""

    @functools.lru_cache(maxsize=1)  # noqa: B019
    def run(self, snapshot: object) -> None:
        """The prelude runs once, for as long as it and the snapshot stay the same."""
        for module in self.modules:
            importlib.import_module(module)
        if self.main:
            vars(sys.modules["__main__"]).update(pickle.loads(self.main))
        if self.space_call:
            pickle.loads(self.space_call)()


@dataclass(frozen=True)
class Call:
    """What a task runs. All the seeds of a cell share one."""

    function: str
    config: Any
    """The config as JSON, from `describe`."""
    data: dict[str, str]
    code: str
    """A hash of its planned inputs, and of its stage's."""
    planned: Code
    cost: Cost
    prelude: Prelude
    payload: bytes
    """The function, its config and its data, pickled. It is never stored."""

    @property
    def uses_torch(self) -> bool:
        return "torch" in self.planned.words


@dataclass(frozen=True)
class Job:
    """The tasks of one trial that are left, for one worker to run in order."""

    study: str
    training: Task
    steps: list[tuple[Task, Call]]
    for_weights: bool = False
    """The trial has its result, and is trained again for weights that were not kept."""
    start: Record | None = None
    """The result whose weights its first step starts from or scores."""
    mark: str = ""
    """The ending of a result's version if it is made again, so that a study can choose."""
    kept_code: str = ""
    """Code whose checkpoint --keep-results lets it resume."""

    @property
    def trial(self) -> str:
        return self.training.trial

    @property
    def key(self) -> tuple[str, str]:
        """Studies that share a trial each have a job for it."""
        return self.study, self.trial

    @property
    def trains(self) -> bool:
        return self.steps[0][0].trains

    @property
    def stage(self) -> Task | None:
        """The stage whose weights it needs, if it trains."""
        return self.training.after if self.trains else None

    @property
    def cost(self) -> Cost:
        """The cost of the job's training."""
        return self.steps[0][1].cost if self.trains else Cost(units=0.0)

    @property
    def checkpoint_tags(self) -> list[str]:
        """A checkpoint resumes only under the code and the selection rule that made it."""
        codes = filter(None, [self.steps[0][1].code, self.kept_code])
        return [short_hash(f"{code} {self.training.selection}") for code in codes]
