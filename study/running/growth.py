"""The jobs that a search adds while it runs."""

from collections.abc import Container

from study.planning.needs import Need
from study.planning.plan import Plan
from study.planning.tasks import Job, PlannedTrial
from study.planning.work import Work, dismiss_outdated


def jobs_after(
    trial: PlannedTrial, need: Need, plan: Plan, work: Work, busy: Container[str]
) -> list[Job]:
    """Each point is stored before it runs. The queue drops a job whose result is there."""
    if plan.search is None:
        return []
    plan.search.note_ended(trial.id, stopped=need.state == "stopped")
    before = plan.manifest
    added = plan.advance_search(busy)
    if plan.manifest != before:
        plan.store(work.catalog.files)
    for own in added:
        dismiss_outdated(work, own)
    return [Job(own, True, tuple(own.evaluations)) for own in added if own.id not in busy]
