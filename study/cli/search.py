"""What the commands say of a search."""

from collections import Counter

from study.claims.winners import by_grid_cell
from study.cli.output import item
from study.design.points import outcome_of
from study.spec.search import CONFIRMING, PHASE, POINT, Range
from study.spec.wording import count, some
from study.store.manifest import Manifest, cell_name
from study.store.states import States

LEVELS_SHOWN = 12


def show_search(manifest: Manifest) -> None:
    search = manifest.search
    assert search
    lines = [f"for the {search.goal}, as a mean over {count(manifest.seeds, 'seed')}"]
    for factor, given in search.ranges.items():
        levels = given if isinstance(given, Range) else some(list(map(str, given)), LEVELS_SHOWN)
        lines.append(f"{factor}: {levels}")
    if rule := search.early_stopping:
        lines.append(
            f"One point in {rule.factor} goes on at epoch {rule.after}, "
            f"again at {rule.after * rule.factor}, and so on."
        )
    item("Search", *lines)


def show_winners(manifest: Manifest, states: States) -> None:
    search = manifest.search
    assert search
    points = [cell for cell in manifest.cells if cell.levels[PHASE] != CONFIRMING]
    counts = Counter(
        outcome_of(cell, search, manifest.selection, manifest.seeds, states).state
        for cell in points
    )
    tally = ", ".join(f"{number:,} {state}" for state, number in counts.most_common())
    item("Points", f"{len(points):,} of {search.budget:,}: {tally}")
    lines = []
    for name, (*_, last) in by_grid_cell(manifest).items():
        values = cell_name({factor: last.levels[factor] for factor in search.ranges})
        found = (
            f"point {last.levels[POINT]}, {values}" if last.levels[PHASE] == CONFIRMING else "none"
        )
        lines.append(f"{name}: {found}" if name else found)
    item("Winners", *lines)
