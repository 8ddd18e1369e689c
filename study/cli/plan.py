"""The plan, as the launch prints it before anything runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from study.cli.claims import show_decisions
from study.cli.edits import show_edit
from study.cli.notices import notices
from study.cli.output import item, say, size
from study.cli.search import LEVELS_SHOWN, show_search
from study.design.levels import Labels
from study.design.sequential import SequentialDesign
from study.planning.data import by_reason
from study.planning.estimate import estimate
from study.planning.jobs import Job
from study.planning.plan import Plan, advance_together, in_groups, read_together
from study.running.cpus import usable_cpus
from study.running.events import Placement
from study.spec.claims import LOOKS
from study.spec.wording import count, duration, some
from study.store.manifest import cell_name, has_levels

SCORED_SHOWN = 12


def show_plan(plan: Plan, jobs: list[Job]) -> None:
    manifest = plan.manifest
    item("Study", manifest.title)
    item(
        "Data",
        *(f"{ready.name or data.name}: {ready.summary}" for data, ready in plan.data.items()),
    )
    missing = {data: why for data, why in plan.missing.items() if data not in plan.unpicked}
    item("Missing", *by_reason(missing), style="yellow")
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
    for heading, names in plan.brought.items():
        item(heading, some(sorted(names), LEVELS_SHOWN))
    trained = [_in_cells(text, cells, plan) for text, cells in plan.usage.trained.items()]
    for heading, lines in ("Trains on", trained), ("Scored", _scored(plan)):
        item(heading, some(lines, len(lines) if plan.request.dry_run else SCORED_SHOWN, "\n"))
    item("Selection", manifest.rules)
    item("Claims", *filter(None, [some([claim.id for claim in manifest.claims], LEVELS_SHOWN)]))
    if rule := manifest.sequential:
        looks = ", ".join(str(look) for look in LOOKS if look <= rule.cap)
        item("Rule", f"sequential: 99% intervals at {looks} seeds")
    show_decisions(plan)
    item("Trials", _design(plan), _standing(plan, jobs))
    show_edit(plan)
    item("Results", f"{plan.files.location}/{manifest.folder}")
    for notice in notices(plan, jobs):
        item("Note", notice, style="yellow")


def show_dry_run(plans: list[Plan]) -> None:
    for group in in_groups(plans):
        read_together(group)
        for plan in group:
            show_plan(plan, jobs := plan.jobs())
            _show_estimate(plan, jobs, "Next look" if plan.request.until_decided else None)
    if not plans[0].request.until_decided:
        return
    for plan in plans:
        assert isinstance(plan.design, SequentialDesign)
        plan.design.assume_the_worst()
    advance_together(plans)
    for plan in plans:
        _show_estimate(plan, plan.jobs(), "Worst case")


def _show_estimate(plan: Plan, jobs: list[Job], case: str | None) -> None:
    if not jobs:
        return
    slots = 1 if plan.request.inline else max(1, int(usable_cpus() / plan.request.cpus))
    found = None if plan.awaited else estimate(plan, jobs, slots)
    if case:
        item(case, f"{count(len(jobs), 'trial')} of {plan.manifest.study}")
    heading = "" if case else "Estimate"
    if found is None:
        needed = "the data is there" if plan.awaited else "one trial of each kind has run"
        item(heading, f"{'none' if heading else 'no estimate'} until {needed}")
        return
    item(
        heading,
        f"about {duration(found.seconds)} at {count(slots, 'trial')} at a time, "
        f"and {size(found.bytes)} of disk",
        *(f"from {basis}" for basis in found.basis),
    )


def show_placement(placement: Placement, inline: bool, watch: str) -> None:
    gpus = f" and {placement.gpus:g} GPU" if placement.gpus else ""
    where = f"on {count(placement.nodes, 'node')}" if placement.nodes else "on this machine"
    each = f"{count(placement.slots, 'trial')} at a time, each with {placement.cpus:g} CPU{gpus}"
    item(*(("Inline", f"in this process: {each}") if inline else ("Ray", f"{where}: {each}")))
    for note in placement.notes:
        item("Note", note, style="yellow")
    if placement.dashboard:
        token = (
            f"in {placement.token_file}" if placement.token_file else "from `ray get-auth-token`"
        )
        address = f"{placement.dashboard} (the trials are under Jobs)"
        item("Dashboard", address, f"Log in with the token {token}")
    item("Watch", watch)
    say()


def _scored(plan: Plan) -> list[str]:
    """What each metric is really measured on, which may be less than its data set has."""
    metrics = defaultdict(list)
    for (metric, what), cells in plan.usage.scored.items():
        for detail in dict.fromkeys(scored.detail for _, scored in cells):
            alike = [(cell, scored.count) for cell, scored in cells if scored.detail == detail]
            counts = some([f"{n:,}" for n in sorted({n for _, n in alike})], 6, " or ")
            text = _in_cells(f"{counts} {what}{detail}", [cell for cell, _ in alike], plan)
            metrics[text].append(metric)
    return [f"{some(names, 4)}: {what}" for what, names in metrics.items()]


def _in_cells(text: str, cells: list[Labels], plan: Plan) -> str:
    """The cells are named by the levels that tell them from the others, where some do."""
    manifest = plan.manifest
    grid = [factor for factor in manifest.factors if factor not in manifest.searched]

    def by_name(some_cells: Iterable[Labels]) -> dict[str, Labels]:
        rows = ({factor: cell[factor] for factor in grid if factor in cell} for cell in some_cells)
        return {cell_name(row): row for row in rows if row}

    def having(levels: dict[str, list[Any]]) -> int:
        return sum(has_levels(row, levels) for row in every.values())

    these, every = by_name(cells), by_name(cell.levels for cell in manifest.cells)
    if not 0 < len(these) < len(every):
        return text
    levels = {f: [*dict.fromkeys(row.get(f) for row in these.values())] for f in grid}
    if having(levels) != len(these):
        return f"{text}, for {some([*these], 3, '; ')}"
    for factor in reversed(grid):
        if having(fewer := {f: levels[f] for f in levels if f != factor}) == len(these):
            levels = fewer
    return f"{text}, for {cell_name(levels)}"


def _fixed_settings(plan: Plan) -> str:
    """The plain settings that all cells share."""
    configs = [plan.calls[cell.trials[0]].config for cell in plan.design.wanted]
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


def _design(plan: Plan) -> str:
    manifest, text = plan.manifest, plan.manifest.design
    if manifest.search:
        return f"{text}; {len(plan.graph):,} are planned so far"
    trials = {trial for cell in manifest.cells for trial in cell.trials}
    if shared := sum(len(cell.trials) for cell in manifest.cells) - len(trials):
        text += f", less {shared:,} that repeat another cell's config"
    if stages := len(manifest.trials) - len(trials):
        text += f", plus {count(stages, 'stage trial')}"
    text += f" = {count(len(manifest.trials), 'trial')}"
    return f"{text}, of which --only picks {len(plan.graph):,}" if plan.request.only else text


def _standing(plan: Plan, jobs: list[Job]) -> str:
    left = {job.trial: "to run" if job.trains else "to score" for job in jobs}
    states = plan.states.of_trials(plan.graph)
    counts = Counter(left.get(trial, state.name) for trial, state in states.items())
    shown = ["done", "to run", *(s for s in ("to score", "diverged", "failed") if counts[s])]
    return ", ".join(f"{counts[state]:,} {state}" for state in shown)
