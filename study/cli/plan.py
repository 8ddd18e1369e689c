"""The plan, as the launch prints it before anything runs."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from study.cli.output import item, say, size
from study.cli.search import LEVELS_SHOWN, show_search
from study.planning.estimate import estimate
from study.planning.plan import Plan
from study.planning.request import Request
from study.planning.work import Work
from study.running.tune.allocation import Allocation
from study.running.tune.cpus import usable_cpus
from study.running.tune.messages import Ready
from study.running.tune.process import RayProcess
from study.spec.errors import Mistake
from study.spec.wording import count, duration, some
from study.store.live import checkpoints, list_live
from study.store.manifest import Manifest, read_manifest


def show_plan(plan: Plan, work: Work, request: Request) -> None:
    manifest = plan.manifest
    item("Study", f"{manifest.study}, at {manifest.scale} scale")
    item(
        "Data",
        *(f"{ready.name or data.name}: {ready.summary}" for data, ready in plan.data.items()),
    )
    item("Missing", *(f"{data.name}: {why}" for data, why in plan.missing.items()), style="yellow")
    item(
        "Factors",
        *(
            f"{factor}: {some(list(map(str, levels)), LEVELS_SHOWN)}"
            for factor, levels in manifest.factors.items()
            if factor not in manifest.searched
        ),
    )
    if manifest.search:
        show_search(manifest)
    if fixed := _fixed_settings(plan):
        item("Fixed", fixed)
    item("Selection", manifest.rules)
    item("Claims", *filter(None, [some([claim.id for claim in manifest.claims], LEVELS_SHOWN)]))
    item("Trials", _design(plan, request), _standing(work))
    item("Results", f"{work.catalog.files.location}/{manifest.folder}")
    for notice in _notices(plan, work, request):
        item("Note", notice, style="yellow")


def show_estimate(plan: Plan, work: Work, request: Request) -> None:
    if not work.jobs:
        return
    slots = max(1, int(usable_cpus() / request.cpus_per_trial))
    found = None if plan.missing else estimate(plan, work, slots, request.threads)
    if found is None:
        needed = "the data is there" if plan.missing else "one trial of each kind has run"
        item("Estimate", f"none until {needed}")
        return
    item(
        "Estimate",
        f"about {duration(found.seconds)} at {count(slots, 'trial')} at a time, "
        f"and {size(found.bytes)} of disk",
        *(f"from {basis}" for basis in found.basis),
    )


def show_cluster(ray: RayProcess, ready: Ready, allocation: Allocation) -> None:
    gpus = f" and {allocation.gpus:g} GPU" if allocation.gpus else ""
    where = "on this machine" if ray.address is None else f"on {count(len(ready.nodes), 'node')}"
    each = f"each with {allocation.cpus:g} CPU{gpus}"
    item("Ray", f"{where}: {count(allocation.slots, 'trial')} at a time, {each}")
    if not allocation.gpus and any(node.gpus for node in ready.nodes):
        item("Note", "There are GPUs, but these trials take none.", style="yellow")
    if ready.dashboard:
        token = (
            f"the token in {ray.token_file}"
            if ray.token_file
            else "the token from `ray get-auth-token`"
        )
        item("Dashboard", f"{ready.dashboard} (the trials are under Jobs)", f"Log in with {token}")
    say()


def _fixed_settings(plan: Plan) -> str:
    """The plain settings that all cells share."""
    own = {trial for cell in plan.manifest.cells for trial in cell.trials[:1]}
    configs = [trial.training.config for trial in plan.trials.values() if trial.id in own]
    return ", ".join(
        f"{name}={text}"
        for name, value in next(iter(configs), {}).items()
        if name not in plan.manifest.factors
        and (text := _plain(value))
        and all(config.get(name) == value for config in configs)
    )


def _plain(value: Any) -> str | None:
    if isinstance(value, dict) and "$type" in value:
        plain = not any(isinstance(inner, dict | list) for inner in value.values())
        return value["$type"].rpartition(".")[2] if plain else None
    return None if isinstance(value, dict | list | None) else str(value)


def _design(plan: Plan, request: Request) -> str:
    manifest, text = plan.manifest, plan.manifest.design
    if manifest.search:
        return f"{text}; {len(plan.trials):,} are planned so far"
    own = {trial for cell in manifest.cells for trial in cell.trials}
    if shared := len(manifest.cells) * manifest.seeds - len(own):
        text += f", less {shared:,} that repeat another cell's config"
    if stages := len(manifest.trials) - len(own):
        text += f", plus {count(stages, 'stage trial')}"
    text += f" = {count(len(manifest.trials), 'trial')}"
    return f"{text}, of which --only picks {len(plan.trials):,}" if request.only else text


def _standing(work: Work) -> str:
    states = Counter(need.state for need in work.needs.values())
    shown = ["done", "to run", *(s for s in ("to score", "diverged", "failed") if states[s])]
    return ", ".join(f"{states[state]:,} {state}" for state in shown)


def _notices(plan: Plan, work: Work, request: Request) -> Iterator[str]:
    files = work.catalog.files
    yield from plan.manifest.caveats
    with suppress(FileNotFoundError, NotADirectoryError, Mistake):
        yield from _changes(read_manifest(files, plan.manifest.study, request.scale), plan)
    if plan.search and plan.search.damaged:
        yield "The record of the search's points is damaged, so they are proposed again."
    if work.by_other_code:
        yield (
            f"Reusing {count(len(work.by_other_code), 'trial')} made by other code: it has "
            "changed since they ran. --rerun redoes them."
        )
    if damaged := [
        path for key, path in work.catalog.damaged.items() if key.partition("/")[0] in plan.trials
    ]:
        yield f"Damaged, and to be made again: {some(damaged, 3)}."
    if again := sum(job.for_weights for job in work.jobs):
        yield f"Training {count(again, 'finished trial')} again, for weights that are not stored."
    live = list_live(files)
    resumable = Counter(
        bool(checkpoints(saved, job.trial.checkpoint_tag))
        for job in work.jobs
        if job.train and (saved := checkpoints(live.get(job.trial.id, ())))
    )
    if resumable[True]:
        yield f"Resuming {count(resumable[True], 'trial')} from a checkpoint."
    if resumable[False]:
        yield f"Starting {count(resumable[False], 'trial')} afresh: other code made the checkpoint."


def _changes(last: Manifest, plan: Plan) -> Iterator[str]:
    now = plan.manifest
    keep_both = "The table will show the new results; --name keeps both side by side."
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
