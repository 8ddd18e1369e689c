"""A study's wanted cells as a graph of tasks, and the jobs that the store leaves to run."""

from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

from study.design.base import Design
from study.planning.acceptance import Acceptance
from study.planning.cells import CellBuilder
from study.planning.data import fingerprints
from study.planning.jobs import Job
from study.planning.outdated import Outdated, find_outdated
from study.planning.post_hoc import history
from study.planning.request import Request
from study.planning.resolving import Resolver
from study.planning.versions.watched import write_watched
from study.spec.plannable import Rehearsal
from study.store.catalog import Catalog
from study.store.listing import write_manifest
from study.store.manifest import Manifest
from study.store.owners import Owners
from study.store.states import States
from study.store.tasks import Graph, graph_of
from study.store.typed import write_typed


class Plan:
    """It knows nothing of the results until `read_store`, and grows as its design advances."""

    states: States
    manifest: Manifest
    graph: Graph

    def __init__(
        self,
        head: Manifest,
        last: Manifest | None,
        design: Design,
        builder: CellBuilder,
        resolver: Resolver,
        owners: Owners,
        request: Request,
    ) -> None:
        self.design, self.owners, self.files, self.request = design, owners, owners.files, request
        self.calls, self.usage = builder.calls, builder.usage
        self.loaded, self.data, self.missing = resolver.loaded, resolver.data, resolver.missing
        self.awaited, self.unpicked = resolver.awaited, resolver.unpicked
        self.last = last
        """The study as its last launch left it."""
        self.out_of_time = False
        self.rehearsals: dict[str, Rehearsal | None] = {}
        """By kind. Each is timed once, so that a dry run's estimates agree."""
        self.acceptance = Acceptance(self.loaded.snapshot, builder.project, self.calls, last)
        self.outdated = Outdated()
        self.brought = builder.files
        self.project, self._codes = builder.project, builder.codes
        self._head = head
        self._describe()

    def read_store(self) -> None:
        """The store alone decides what is left, so resuming is the same as starting."""
        self._look(Catalog(self.files))
        if self.request.keep_results:
            self.keep_results()
        elif self.request.rerun and not self._is_rerunning:
            self._set_all_aside()
        missing = {} if self.request.dry_run else self.missing
        self._revise(**history(self.manifest, self.last, self.states.catalog, missing))
        if self.request.dry_run or self.request.replay:  # A launch does so as it stores the plan.
            self._list_versions()

    @property
    def is_in_doubt(self) -> bool:
        """It has results of an earlier release. Only the user knows if they are today's."""
        is_first = self.last is None or self.last.versions is None
        is_settled = self.request.rerun or self.request.keep_results
        return is_first and not is_settled and bool(self.outdated.records)

    def keep_results(self) -> None:
        self.acceptance.keeps = self.outdated.before or (self.last.accepted if self.last else None)
        self._look(self.states.catalog)
        self._list_versions()

    def advance(self) -> list[str] | None:
        """The trials that the results so far add. None if the design's cells are as they were."""
        before = self.graph
        while self.design.advance(self.states):
            self._describe()
        if self.graph is before:
            return None
        return [key for key, tasks in self.graph.items() if len(tasks) > len(before.get(key, ()))]

    def jobs(self, trials: Iterable[str] | None = None) -> list[Job]:
        """For these trials, or for all, with the stages whose weights they lack."""
        asked, found = set(self.graph if trials is None else trials), []
        starting: set[str] = set()
        for trial in reversed(self.graph):
            if (trial in asked or trial in starting) and (job := self.job(trial, starting)):
                found.append(job)
                if job.trains and job.training.after:
                    starting.add(job.training.after.key)
        return found[::-1]

    def job(self, trial: str, starting_others: Container[str]) -> Job | None:
        if trial not in self.graph:
            return None  # Its design no longer wants it.
        training, *evaluations = tasks = self.graph[trial]
        state = self.states.of(training).name
        if state not in ("waiting", "done"):
            return None
        left = [task for task in evaluations if self.states.of(task).name == "waiting"]
        wanted = bool(left) or trial in starting_others
        for_weights = state == "done" and wanted and not self.states.has_weights(training)
        steps = tasks if state == "waiting" or for_weights else left
        calls = [(task, self.calls[task.key]) for task in steps]
        if not steps:
            return None
        start = self.states.stored(steps[0].after) if steps[0].after else None
        mark, kept = self.acceptance.mark, self._kept_codes.get(trial, "")
        return Job(self._head.study, training, calls, for_weights, start, mark, kept)

    def list_new_versions(self) -> None:
        """So that the study's readers see the results that this launch has accepted."""
        if not self.acceptance.versions <= set(self.manifest.versions or ()):
            self.store()

    def note_out_of_time(self) -> None:
        assert self._head.sequential
        self.out_of_time = True
        self._revise(sequential=replace(self._head.sequential, out_of_time=True))

    def store(self) -> None:
        self.owners.store()
        self.design.store()
        self._list_versions()
        write_manifest(self.files, self.manifest)
        request = self.request
        write_typed(self.files, self.manifest, self.loaded.path, request.data, request.set)
        watched = {key: self.project.digest(key) for key in self._codes.watched}
        write_watched(self.files, self.manifest, self.project, watched | self.acceptance.inputs)

    @property
    def _is_rerunning(self) -> bool:
        """So that the same command, after an interruption, redoes only the rest."""
        before, catalog = self.outdated.before, self.states.catalog
        left = (key for key in self.outdated.records if key.trial in self.graph)
        return bool(before and before.ended_by_rerun) and not all(map(catalog.failed, left))

    def _look(self, catalog: Catalog) -> None:
        request, last = self.request, self.last
        again = request.retry_failed or request.rerun or request.keep_results
        catalog = self.acceptance.seen_through(catalog)
        self.states = States(catalog, (), lambda failure: again or not failure.waits_for_retry)
        if self.design.advance(self.states):
            self._describe()
        catalog.prefetch(self.manifest.trials)
        self.outdated = find_outdated(self._tasks, last, self.states, self.acceptance)
        cells = last.cells if last and self.acceptance.keeps else ()
        self._kept_codes = {trial: cell.code for cell in cells for trial in cell.trials}

    def _set_all_aside(self) -> None:
        picked = [task for tasks in self.graph.values() for task in tasks]
        tasks = picked if self.request.only else self._tasks
        catalog = self.states.catalog
        records = [record for task in tasks for record in catalog.every(task.key)]
        self.acceptance.replaced |= {record.name for record in records if catalog.counts(record)}
        self._look(catalog)
        if before := self.outdated.before:
            self.outdated = replace(self.outdated, before=replace(before, ended_by_rerun=True))

    def _list_versions(self) -> None:
        self._head = self.acceptance.described(self._head, (task.key for task in self._tasks))
        self._revise(before=self.outdated.before)

    def _revise(self, **changes: Any) -> None:
        """The head holds all that the design does not add, and the manifest follows from it."""
        self._head = replace(self._head, **changes)
        self.manifest = self.design.described(self._head)

    def _describe(self) -> None:
        self._revise(data=fingerprints(self.data), unlike=self.usage.warnings)
        self.graph = every = graph_of(self.design.wanted, self._head.selection)
        if len(self.design.wanted) < len(self.manifest.cells):
            every = graph_of(self.manifest.cells, self._head.selection)
        self._tasks = [task for tasks in every.values() for task in tasks]


def advance_together(plans: list[Plan]) -> dict[Plan, list[str]]:
    """The trials that each changed plan adds. One study's claim may grow another's cells."""
    added: dict[Plan, list[str]] = {}
    while changes := {plan: new for plan in plans if (new := plan.advance()) is not None}:
        added |= {plan: [*added.get(plan, ()), *trials] for plan, trials in changes.items()}
        if len(plans) == 1:
            break
    return added


def read_together(plans: list[Plan]) -> None:
    for plan in plans:
        plan.read_store()
    advance_together(plans)


def in_groups(plans: list[Plan]) -> list[list[Plan]]:
    """Studies run one after another, except that those whose claims choose seeds run as one."""
    return [plans] if plans[0].request.until_decided else [[plan] for plan in plans]
