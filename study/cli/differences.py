"""What a launch that has redone results ends with: each mean and each verdict, before and after."""

from dataclasses import replace

from study.claims.judging import Verdict, verdicts
from study.claims.reader import reader_of
from study.cli import output
from study.planning.plan import Plan
from study.spec.wording import count
from study.stats.interval import mean
from study.store.catalog import Catalog
from study.store.manifest import Manifest, cell_name

ROWS_SHOWN = 120


def show_differences(plan: Plan, catalog: Catalog) -> None:
    if (before := plan.outdated.before) is None:
        return
    now = plan.manifest
    # A renamed factor must not hide a cell. A search's winners may be other trials altogether.
    design = plan.last if plan.last and (now.search or now.sequential) else now
    then = replace(design, versions=before.versions, replaced=before.replaced)
    earlier, later = _means(then, catalog), _means(now, catalog)
    rows = [
        [*key, _shown(earlier.get(key)), _shown(later.get(key))]
        for key in earlier | later
        if key in earlier and repr(earlier[key]) != repr(later.get(key))
    ]
    if rows:
        output.item("Changes", "The means that differ, before and after:")
        output.table(["cell", "metric", "before", "after"], rows[:ROWS_SHOWN])
        if len(rows) > ROWS_SHOWN:
            output.say(f"And {count(len(rows) - ROWS_SHOWN, 'more mean')}.", style="dim")
    else:
        output.item("Changes", "Every mean is as it was before.")
    judged = {verdict.id: verdict for verdict in verdicts(then, catalog)}
    for verdict in verdicts(now, catalog):
        was = _worded(judged[verdict.id]) if verdict.id in judged else "not made"
        output.item("Claim", f"{verdict.id}: before {was}; after {_worded(verdict)}")
    output.say()


def _means(manifest: Manifest, catalog: Catalog) -> dict[tuple[str, str], tuple[float, int]]:
    reader = reader_of(manifest, catalog)
    return {
        (cell_name(cell.levels) or "-", metric): (mean(by_seed.values()), len(by_seed))
        for metric in reader.metrics
        for cell in reader.manifest.cells
        if (by_seed := reader.values(cell, metric))
    }


def _shown(found: tuple[float, int] | None) -> str:
    return "-" if found is None else f"{found[0]:.6g} (n={found[1]})"


def _worded(verdict: Verdict) -> str:
    found = verdict.deciding and verdict.deciding.in_words(verdict.percent)
    return f"{verdict.word} ({found})" if found else verdict.word
