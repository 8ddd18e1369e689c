"""What a launch prints last: the table of cells, what went wrong, and the next command."""

import polars as pl

from study.claims.reader import Reader
from study.claims.winners import confirmed
from study.cli import output
from study.cli.claims import show_decisions
from study.cli.command import command_line
from study.cli.differences import show_differences
from study.cli.failures import FailureLog
from study.cli.search import show_winners
from study.planning.plan import Plan
from study.spec.wording import count, some
from study.stats.interval import Interval, t_interval
from study.stats.rounding import number, over_what
from study.store.manifest import Manifest
from study.store.states import States
from study.store.table import TABLE, StudyTable

CELLS_SHOWN = 40
METRICS_SHOWN = 3
INTERVALS_SHOWN = 100


def show_summary(plan: Plan, table: StudyTable, failures: FailureLog) -> None:
    manifest, frame, states = plan.manifest, table.load(), plan.states.of_trials(plan.graph)
    output.say()
    if manifest.search:
        show_winners(manifest, table.states)
        output.say()
    _show_cells(*confirmed(manifest, frame), table.states)
    output.item("Note", *manifest.unlike.values(), style="yellow")
    show_differences(plan, table.catalog)
    if diverged := [plan.graph[key][0].label for key in states if states[key].name == "diverged"]:
        output.item(
            "Diverged",
            f"{count(len(diverged), 'trial')}, left out of the means because the loss "
            f"became NaN or infinite: {some(diverged, 4, '; ')}",
            style="yellow",
        )
    for tasks in (plan.graph[key] for key in states if states[key].name == "failed"):
        # Evaluations that a failed training kept from running are no failures of their own.
        for task in tasks if plan.states.of(tasks[0]).name == "done" else tasks[:1]:
            if failure := plan.states.of(task).failure:
                failures.add(task, failure)
    failures.summarise()
    show_decisions(plan)
    if (left := sum(state.name == "waiting" for state in states.values())) and not plan.out_of_time:
        output.problem(f"{count(left, 'trial')} did not run. The same command goes on.")
    if plan.design.shortfall and not plan.out_of_time:
        output.problem(plan.design.shortfall)
    output.item("Table", f"{table.files.location}/{manifest.folder}/{TABLE}")
    if frame["selected"].any():
        scale = [] if manifest.scale == "demo" else ["--scale", manifest.scale]
        report = command_line(
            "analysis.report", manifest.study, *scale, results=plan.request.results
        )
        output.item("Next", report)


def _show_cells(manifest: Manifest, frame: pl.DataFrame, states: States) -> None:
    selected = frame.filter("selected")
    if not (every := selected["metric"].unique(maintain_order=True).to_list()):
        return
    if selected["seed"].n_unique() == 1 and any(f"{name}/low" in every for name in every):
        _show_reported_intervals(selected[[*manifest.factors, "metric", "value"]])
        return
    claimed = [name for name in manifest.claimed if name in every]
    metrics = [*dict.fromkeys(claimed + manifest.evaluations_first(every))]
    metrics = metrics[: max(METRICS_SHOWN, len(claimed))]
    cells, reader, rows = manifest.cells, Reader(manifest, states), []
    if len(cells) > CELLS_SHOWN:  # Empty cells must not crowd out those that ran.
        ran = set(selected["trial"])
        cells = sorted(cells, key=lambda cell: ran.isdisjoint(cell.trials))
    kinds: list[tuple[str, str]] = []
    for cell in cells[:CELLS_SHOWN]:
        numbers = reader.numbers(cell)
        means = {name: t_interval(numbers[name].values()) for name in metrics if name in numbers}
        most = max(map(len, numbers.values()), default=0)
        lost = sum(reader.diverged(cell, seed) for seed in cell.seeds)
        kinds += [(mean.over, name) for name, mean in means.items() if mean.low is not None]
        rows.append(
            [
                *(str(cell.levels.get(factor, "-")) for factor in manifest.factors),
                *(_mean(means[name], most) if name in means else "-" for name in metrics),
                f"{most} ({lost} diverged)" if lost else str(most),
            ]
        )
    output.table([*manifest.factors, *metrics, "n"], rows)
    hidden = {"cell": len(manifest.cells) - len(rows), "metric": len(every) - len(metrics)}
    more = " and ".join(count(n, f"more {noun}") for noun, n in hidden.items() if n)
    note = f"Mean of n seeds at the selected epoch ± half of the 95% interval {over_what(kinds)}."
    if manifest.search:
        note += " These are the winners, on fresh seeds."
    output.say(f"{note} The table has {more}." if more else note, style="dim")
    output.say()


def _show_reported_intervals(selected: pl.DataFrame) -> None:
    """The table of cells that have no seeds, and report `NAME/low` and `NAME/high` by `NAME`."""
    values = {row[:-1]: row[-1] for row in selected.iter_rows()}
    rows = [
        [*map(str, levels), metric, f"{value:.4g}", " to ".join(f"{end:.4g}" for end in ends)]
        for (*levels, metric), value in values.items()
        if None not in (ends := [values.get((*levels, f"{metric}/{e}")) for e in ("low", "high")])
    ]
    output.table([*selected.columns, "interval"], rows[:INTERVALS_SHOWN])
    output.say("One run of each cell, with the intervals that it reports.\n", style="dim")


def _mean(mean: Interval, most: int) -> str:
    text = f"{mean.estimate:.4g}"
    if mean.high is not None:
        margin = mean.high - mean.estimate
        text = number(mean.estimate, by=mean) if 0 < margin < abs(mean.estimate) / 1000 else text
        text += f" ± {margin:.3g}"
    return text if mean.n == most else f"{text} (n={mean.n})"
