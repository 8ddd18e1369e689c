"""From resolved configs to identified trials, stages and evaluations."""

import inspect
import pickle
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from study.planning.cells import Labels
from study.planning.code_hash import CodeHasher, short_hash
from study.planning.configs import check_types, values_in
from study.planning.data import fingerprints
from study.planning.identity import (
    describe,
    describe_fields,
    evaluation_id,
    qualified_name,
    trial_id,
)
from study.planning.tasks import PlannedTrial, StageReference, Task
from study.spec.errors import Mistake, require_hashable
from study.spec.inputs import Cost, Data, Plannable, PreparedData
from study.spec.selection import Selection
from study.spec.space import Evaluation, Evaluations, Stage, Trainable, is_config
from study.store.manifest import Cell, StageTrials, cell_name


def stage_of(config: Any) -> Stage | None:
    stages = [value for value in values_in(config) if isinstance(value, Stage)]
    if len(stages) > 1:
        names = " and ".join(repr(stage.name) for stage in stages)
        raise Mistake(f"A config can start from one stage, and this one names {names}.")
    return stages[0] if stages else None


def checked_data_sets(value: Any) -> Iterator[Data]:
    """The data sets of a config or an evaluation, and of its stages, once its types are checked."""
    check_types(value)
    for held in values_in(value):
        if isinstance(held, Data):
            require_hashable(held)
            yield held
        elif isinstance(held, Stage):
            yield from checked_data_sets(held.config)


class TrialBuilder:
    """Collects a study's distinct trials, each stage before the trials that start from it."""

    def __init__(self, hasher: CodeHasher, data: PreparedData) -> None:
        self.trials: dict[str, PlannedTrial] = {}
        self._hasher, self._data = hasher, data

    def add_cell(
        self,
        train: Trainable,
        config: Any,
        selection: Selection,
        evaluations: Evaluations,
        labels: Labels,
        seeds: range,
    ) -> Cell:
        trials, stages = self._add(train, config, selection, cell_name(labels), labels, seeds)
        ids = {}
        for name, evaluation in evaluations.items():
            task = self._evaluation(name, evaluation, config, trials[0].training)
            ids[name] = evaluation_id(task.config, selection)
            for trial in trials:
                trial.evaluations[ids[name]] = task
        return Cell(labels, [trial.id for trial in trials], stages, ids, selection, seeds.start)

    def _add(
        self,
        train: Trainable,
        config: Any,
        selection: Selection,
        name: str,
        labels: Labels,
        seeds: range,
    ) -> tuple[list[PlannedTrial], list[StageTrials]]:
        task = self._training(train, config)
        starts: list[StageReference | None] = [None] * len(seeds)
        stages: list[StageTrials] = []
        if stage := stage_of(config):
            rule = stage.selection
            parents, stages = self._add(
                stage.train, stage.config, rule, f"stage {stage.name}", {}, seeds
            )
            starts = [StageReference(stage.name, parent.id, rule) for parent in parents]
            stages = [StageTrials(stage.name, rule, [parent.id for parent in parents]), *stages]
            task = replace(task, code=short_hash(task.code + parents[0].training.code))
        trials = []
        for seed, start in zip(seeds, starts, strict=True):
            key = trial_id(task.function, task.config, seed, start)
            label = f"{name} seed={seed}".lstrip()
            planned = PlannedTrial(key, seed, label, labels, task, selection, start)
            trials.append(self.trials.setdefault(key, planned))
            if trials[-1].selection != selection:
                raise Mistake(
                    f"{label} is the same trial as {trials[-1].label}, but their selection rules "
                    "differ. Give both the same rule."
                )
        return trials, stages

    def _training(self, train: Trainable, config: Any) -> Task:
        function = qualified_name(train)
        data, complete = self._data_of(config)
        epochs = getattr(config, "epochs", None)
        cost = Cost(units=epochs, epochs=epochs) if type(epochs) is int and epochs > 0 else Cost()
        if isinstance(config, Plannable) and complete:
            config.check(data)
            cost = config.cost(data)
        return Task(
            name="",
            function=function,
            config=describe_fields(config, data),
            data=fingerprints(data),
            code=self._code_hash([train, config]),
            cost=replace(cost, kind=f"{function} {cost.kind}".strip()),
            payload=_pickled(train, config, data),
        )

    def _evaluation(self, name: str, evaluation: Evaluation, config: Any, training: Task) -> Task:
        data, complete = self._data_of([evaluation, config])
        if isinstance(evaluation, Plannable) and complete:
            evaluation.check(data)
            if isinstance(config, Plannable):
                config.check_scored_on(list(values_in(evaluation)), data)
        described = describe(evaluation, data)
        return Task(
            name=name,
            function=qualified_name(type(evaluation) if is_config(evaluation) else evaluation),
            config=described,
            data=fingerprints(data),
            code=self._code_hash([evaluation, config]),
            cost=Cost(f"{training.cost.kind} {short_hash(str(described))}"),
            payload=_pickled(evaluation, config, data),
        )

    def _data_of(self, value: Any) -> tuple[PreparedData, bool]:
        """The prepared data that the value names, and whether that is all of it."""
        sets = [held for held in values_in(value) if isinstance(held, Data)]
        ready = {data: self._data[data] for data in sets if data in self._data}
        return ready, all(data in ready for data in sets)

    def _code_hash(self, value: Any) -> str:
        definitions = [type(held) if is_config(held) else held for held in values_in(value)]
        return self._hasher.hash(
            item
            for item in definitions
            if (inspect.isfunction(item) or isinstance(item, type)) and item is not Stage
        )


def _pickled(*call: Any) -> bytes:
    try:
        return pickle.dumps(call)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise Mistake(f"The trainable and its config cannot be sent to a worker: {error}") from None
