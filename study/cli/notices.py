"""What a plan warns of: changes since the last launch, damage, and checkpoints."""

from collections import Counter
from collections.abc import Iterator

from study.planning.jobs import Job
from study.planning.plan import Plan
from study.spec.wording import count, some
from study.stats.least_squares import Fit
from study.store.live import checkpoints, list_live
from study.store.manifest import Manifest


def notices(plan: Plan, jobs: list[Job]) -> Iterator[str]:
    yield from plan.manifest.caveats
    if plan.last:
        yield from _changes(plan.last, plan)
    if plan.design.notice:
        yield plan.design.notice
    yield from _no_effects(plan.manifest)
    damaged = plan.states.catalog.damaged.items()
    if paths := [path for key, path in damaged if key.trial in plan.graph]:
        yield f"Damaged, and to be made again: {some(paths, 3)}."
    if again := sum(job.for_weights for job in jobs):
        yield f"Training {count(again, 'finished trial')} again, for weights that are not stored."
    trained = (job for job in jobs if job.trains and not job.training.name)  # --set skips stages.
    yield from {plan.calls[job.trial].cost.advice for job in trained} - {""}
    live = list_live(plan.files)
    resumable = Counter(
        bool(checkpoints(saved, job.checkpoint_tags))
        for job in jobs
        if job.trains and (saved := checkpoints(live.get(job.trial, ())))
    )
    if resumable[True]:
        yield f"Resuming {count(resumable[True], 'trial')} from a checkpoint."
    if resumable[False]:
        yield f"Starting {count(resumable[False], 'trial')} afresh: other code made the checkpoint."


def _no_effects(manifest: Manifest) -> Iterator[str]:
    fit = Fit(manifest.factors, [manifest.grid_levels(cell) for cell in manifest.cells])
    if fit.levels and not fit.has_an_effect():
        yield f"No effect can be estimated: {some([*fit.levels], 8)} only change together."


def _changes(last: Manifest, plan: Plan) -> Iterator[str]:
    now = plan.manifest
    keep_both = "The table will show the new results; --name keeps both side by side."
    if now.seeds > plan.loaded.space.seeds_at(now.scale) and not plan.request.seeds:
        yield f"Keeping the {now.seeds:,} seeds that the study has grown to. --seeds changes that."
    if last.overrides != now.overrides:
        before, after = (
            ", ".join(f"{name}={value}" for name, value in manifest.overrides.items()) or "none"
            for manifest in (last, now)
        )
        yield f"The --set values differ from the last launch's ({before}; now {after}). {keep_both}"
    changed = [name for name in now.data if last.data.get(name, now.data[name]) != now.data[name]]
    if last.data.keys() - now.data.keys() and not plan.missing:
        changed += now.data.keys() - last.data.keys()
    if changed:
        yield f"The data differs from the last launch's: {', '.join(changed)}. {keep_both}"
    if not plan.missing and (dropped := len(last.trials.keys() - now.trials.keys())):
        yield f"Leaving the table, but still stored: {count(dropped, 'trial')} of the last launch."
