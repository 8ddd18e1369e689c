"""A study's wanted cells as a graph of tasks, and the jobs that the store leaves to run."""

from collections.abc import Container, Iterable
from dataclasses import replace

from study.design.base import Design
from study.planning import rerun
from study.planning.building import CellBuilder
from study.planning.data import fingerprints
from study.planning.history import with_history
from study.planning.jobs import Job
from study.planning.request import Request
from study.planning.resolving import Resolver
from study.spec.inputs import Rehearsal
from study.store.catalog import Catalog
from study.store.listing import write_manifest
from study.store.manifest import Manifest
from study.store.owners import Owners
from study.store.states import States
from study.store.tasks import Graph, graph_of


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
        self.calls, self.scored = builder.calls, builder.scored
        self.loaded, self.data, self.missing = resolver.loaded, resolver.data, resolver.missing
        self.awaited, self.unpicked = resolver.awaited, resolver.unpicked
        self.last = last
        """The study as its last launch left it."""
        self.out_of_time = False
        self.rehearsals: dict[str, Rehearsal | None] = {}
        """By kind. Each is timed once, so that a dry run's estimates agree."""
        self._head = head
        self._describe()

    def read_store(self) -> None:
        """The store alone decides what is left, so resuming is the same as starting."""
        again = self.request.retry_failed or self.request.rerun
        self.states = States(Catalog(self.files), (), lambda own: again or not own.waits_for_retry)
        if self.design.advance(self.states):
            self._describe()
        self.states.catalog.prefetch({key: own[0].selection for key, own in self.graph.items()})
        if self.request.rerun:
            replaced = rerun.to_replace(self.graph, self.calls, self.states, self._head.folder)
            self.states.dismissed |= replaced
            self.advance()
        missing = {} if self.request.dry_run else self.missing
        self.manifest = with_history(self.manifest, self.last, self.states.catalog, missing)
        kept = ("first_seeds", "search_changed", "late_claims")
        self._head = replace(self._head, **{name: getattr(self.manifest, name) for name in kept})

    def advance(self) -> list[str] | None:
        """The trials that the results so far add. None if the design's cells are as they were."""
        before = self.graph
        while self.design.advance(self.states):
            self._describe()
            if self.request.rerun:
                added = {key: tasks for key, tasks in self.graph.items() if key not in before}
                self.states.dismissed |= rerun.outdated(added, self.calls, self.states)
        if self.graph is before:
            return None
        return [key for key, own in self.graph.items() if len(own) > len(before.get(key, ()))]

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
        return Job(self._head.study, training, calls, for_weights) if steps else None

    def note_out_of_time(self) -> None:
        assert self._head.sequential
        self.out_of_time = True
        self._head = replace(
            self._head, sequential=replace(self._head.sequential, out_of_time=True)
        )
        self._describe()

    def store(self) -> None:
        self.owners.store()
        self.design.store()
        write_manifest(self.files, self.manifest)
        if self.states.dismissed:
            rerun.remember(self.files, self.manifest.folder, self.states.dismissed)

    def _describe(self) -> None:
        unlike = {
            metric: f"{metric} is measured on {min(counts):,} {what} in some cells and on "
            f"{max(counts):,} in others, so they are not compared on the same test."
            for (metric, what), counts in self.scored.items()
            if len(counts) > 1
        }
        head = replace(self._head, data=fingerprints(self.data), unlike=unlike)
        self.manifest = self.design.described(head)
        self.graph = graph_of(self.design.wanted, head.selection)


def advance_together(plans: list[Plan]) -> dict[Plan, list[str]]:
    """The trials that each changed plan adds. One study's claim may grow another's cells."""
    added: dict[Plan, list[str]] = {}
    while changes := {plan: own for plan in plans if (own := plan.advance()) is not None}:
        added |= {plan: [*added.get(plan, ()), *own] for plan, own in changes.items()}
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
