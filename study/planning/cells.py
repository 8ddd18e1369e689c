"""From resolved configs to cells of identified trials, and the call behind each task."""

import pickle
from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from study.design.base import Row
from study.design.levels import Labels
from study.planning.code.statements import short_hash
from study.planning.data import fingerprints
from study.planning.identity import (
    content_hash,
    describe,
    describe_fields,
    evaluation_id,
    qualified_name,
    trial_id,
)
from study.planning.jobs import Call, Prelude
from study.planning.ownership import Ownership
from study.planning.programs import Programs
from study.planning.resolving import Resolved, Resolver
from study.planning.usage import Usage
from study.planning.versions.planned import Code, Codes, paths_in
from study.planning.versions.project import Project
from study.spec.command import Command
from study.spec.contents import Objects, instances_in, objects_in, stage_of, values_in
from study.spec.errors import Mistake
from study.spec.grids import Levels
from study.spec.plannable import Cost, Data, Plannable, PreparedData
from study.spec.search import Search
from study.spec.selection import Selection
from study.spec.space import Evaluation, Trainable, is_config
from study.store.keys import TaskKey
from study.store.manifest import Cell, StageTrials, cell_name


class CellBuilder:
    def __init__(
        self, resolver: Resolver, ownership: Ownership, project: Project, rule: Selection
    ) -> None:
        """`rule` is the study's. A cell names its own only where that differs."""
        self.calls: dict[str, Call] = {}
        """Each task's call, by its key."""
        self.usage = Usage()
        self.files: dict[str, set[str]] = defaultdict(set)
        """What a command's trials find in their folders, by how it comes there."""
        self._resolver, self._loaded, self._ownership = resolver, resolver.loaded, ownership
        self.project, self._rule = project, rule
        self.codes = Codes(self._loaded.snapshot, project, self._loaded.set_by_space)
        self._programs = Programs(self._loaded.path)
        self._levels: dict[frozenset[Any], Levels] = {}
        self._rules: dict[str, tuple[Selection, Labels | str]] = {}

    def cell(
        self, levels: Levels, labels: Labels, seeds: range, scored_on: Collection[str] | None = None
    ) -> Cell:
        point, self._levels[frozenset(labels.items())] = self._resolver.point(levels), levels
        # A level between a range's ends may name data that no corner does.
        self._resolver.prepare(point.data, point.data)
        names = list(point.evaluations)
        if scored_on is not None:
            names = sorted({name for m in scored_on for name in point.evaluations_behind(m)})
        with self._loaded.running():
            train, rule = self._loaded.space.train, point.selection
            question, trials, stages = self._trials(train, point.config, rule, labels, seeds)
            training, ids = self.calls[trials[0]], {}
            self._refuse_to_select_on_evaluations(point, training)
            reasons = {name: self._why_not(point.evaluations[name], point.config) for name in names}
            left_out = {name: why for name, why in reasons.items() if why}
            for name in (name for name in names if name not in left_out):
                evaluation = point.evaluations[name]
                call = self._evaluation(name, evaluation, point.config, training)
                plain = evaluation_id(call.config, rule)
                extension = self._ownership.extension(
                    content_hash([question, plain]),
                    [evaluation],
                    objects_in(evaluation),
                    call.code,
                    [TaskKey.of(trial, plain) for trial in trials],
                )
                ids[name] = self._extended(plain, extension, call)
                self.calls |= {TaskKey.of(trial, ids[name]): call for trial in trials}
            if all(data in self._resolver.data for data in point.data):
                self.usage.note(point, labels, ids, self._resolver.data)
        unusual = None if rule == self._rule else rule
        return Cell(
            labels, trials, stages, ids, unusual, seeds.start, False, training.code, left_out
        )

    def longer(self, cell: Cell, seeds: int) -> Cell:
        more = range(cell.first_seed, cell.first_seed + seeds)
        return self.cell(self._levels[frozenset(cell.levels.items())], cell.levels, more)

    def search_id(self, search: Search, seeds: int, row: Row, corners: list[dict[str, Any]]) -> str:
        cells = [
            self.cell(Levels(row.levels | c), {}, range(1), search.objectives) for c in corners
        ]
        asked = [search.ranges, list(search.objectives.items()), search.early_stopping, row.labels]
        tried = [[c.trials, c.evaluations, describe(c.selection or self._rule, {})] for c in cells]
        return content_hash({"search": describe(asked, {}), "seeds": seeds, "corners": tried})

    def _trials(
        self, train: Trainable, config: Any, rule: Selection, name: Labels | str, seeds: range
    ) -> tuple[str, list[str], list[StageTrials]]:
        """A hash of all that the trials share, their ids, and their stages, the nearest first."""
        held = objects_in((train, config))
        call, before = self._training(train, config, held), None
        stages: list[StageTrials] = []
        starts: list[Any] = [None] * len(seeds)
        if stage := stage_of(held):
            before, parents, stages = self._trials(
                stage.train, stage.config, stage.selection, f"stage {stage.name}", seeds
            )
            stages = [StageTrials(stage.name, stage.selection, parents), *stages]
            # The stage's rule counts: it decides which weights are passed on.
            starts = [[parent, describe(stage.selection, {})] for parent in parents]
            call = replace(call, code=short_hash(call.code + self.calls[parents[0]].code))
        pairs = zip(seeds, starts, strict=True)
        plain = [trial_id(call.function, call.config, seed, start) for seed, start in pairs]
        question = content_hash([call.function, call.config, before, starts[0] and starts[0][1]])
        extension = self._ownership.extension(question, [train, config], held, call.code, plain)
        trials = [self._extended(trial, extension, call) for trial in plain]
        for trial in trials:
            self.calls.setdefault(trial, call)
            if (first := self._rules.setdefault(trial, (rule, name)))[0] != rule:
                label, other = (n if isinstance(n, str) else cell_name(n) for n in (name, first[1]))
                raise Mistake(
                    f"{label} is the same trial as {other}, but their selection rules differ. "
                    "Give both the same rule."
                )
        return self._extended(question, extension, call), trials, stages

    def _extended(self, plain: str, extension: str, call: Call) -> str:
        if call.prelude.space_call:
            extension += content_hash(describe(self._loaded.arguments, {}))
        return content_hash([plain, extension]) if extension else plain

    def _training(self, train: Trainable, config: Any, held: Objects) -> Call:
        program = self._programs.of(train, config) if isinstance(train, Command) else None
        if program:
            self.files["Copied"].update(program.copied)
            self.files["Linked"].update(program.linked)
            self.files["Writes"].update(program.command.writes)
        function = program.name if program else qualified_name(train)
        data, complete = self._data_of(held)
        epochs: Any = getattr(config, "epochs", None)
        counted = type(epochs) is int and epochs > 0
        cost = Cost(function, units=epochs, epochs=epochs) if counted else Cost(function)
        if isinstance(config, Plannable) and complete:
            config.check(data)
            cost = config.cost(data)
            cost = replace(cost, kind=f"{function} {cost.kind}".strip())
        described = describe_fields(config, data)
        if program:
            code = self.codes.of_program(program, config)
        else:
            code = self.codes.of(held, paths_in(config))
        return self._call((program or train, config, data), function, described, code, cost)

    def _why_not(self, evaluation: Evaluation, config: Any) -> str | None:
        if not isinstance(evaluation, Plannable):
            return None
        data, complete = self._data_of([evaluation, config])
        return evaluation.why_left_out(config, data) if complete else None

    def _evaluation(self, name: str, evaluation: Evaluation, config: Any, training: Call) -> Call:
        if isinstance(self._loaded.space.train, Command):
            raise Mistake(f"A Command keeps no weights for {name!r} to score. Let it print that.")
        data, complete = self._data_of(held := objects_in([evaluation, config]))
        if isinstance(evaluation, Plannable):
            evaluation.check_config(config)
        if isinstance(evaluation, Plannable) and complete:
            evaluation.check(data)
            if isinstance(config, Plannable):
                config.check_scored_on(list(values_in(evaluation)), data)
        described = describe(evaluation, data)
        function = qualified_name(type(evaluation) if is_config(evaluation) else evaluation)
        cost = Cost(f"{training.cost.kind} {short_hash(str(described))}")
        code = self.codes.of(held, paths_in(evaluation))
        return self._call((evaluation, config, data), function, described, code, cost)

    def _call(
        self, called: tuple[Any, Any, PreparedData], name: str, config: Any, code: Code, cost: Cost
    ) -> Call:
        try:
            payload = pickle.dumps(called)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise Mistake(
                f"The trainable and its config cannot be sent to a worker: {error}"
            ) from None
        prelude = Prelude(code.modules, code.main, self._loaded.space_call(code.words))
        return Call(name, config, fingerprints(called[2]), code.hash, code, cost, prelude, payload)

    def _refuse_to_select_on_evaluations(self, point: Resolved, training: Call) -> None:
        """An evaluation's name is refused, unless the training spells it and may report it too."""
        for metric in filter(point.evaluations_behind, point.selection.metrics):
            spellings = {metric, metric.rpartition("/")[2]}
            in_config = any(repr(name) in str(training.config) for name in spellings)
            if not (in_config or spellings & training.planned.words):
                raise Mistake(
                    f"The selection rule reads {metric!r}, an evaluation, which is only made once "
                    "the epoch has been selected. Report the metric at each epoch instead."
                )

    def _data_of(self, value: Any) -> tuple[PreparedData, bool]:
        """The prepared data that the value names, and whether that is all of it."""
        sets = instances_in(value, Data)
        ready = {data: self._resolver.data[data] for data in sets if data in self._resolver.data}
        return ready, all(data in ready for data in sets)
