"""The jobs that a search adds while it runs."""

from collections.abc import Container

from study.planning.needs import Need
from study.planning.plan import Plan
from study.planning.tasks import Job, PlannedTrial
from study.store.files import Files


def jobs_after(
    trial: PlannedTrial, need: Need, plan: Plan, files: Files, busy: Container[str]
) -> list[Job]:
    """Each point is stored before it runs. The queue drops a job whose result is there."""
    if plan.search is None:
        return []
    if need.state == "stopped":
        plan.search.note_stopped(trial.id)
    before = plan.manifest
    added = plan.advance_search(busy)
    if plan.manifest != before:
        plan.store(files)
    return [Job(own, True, tuple(own.evaluations)) for own in added if own.id not in busy]
