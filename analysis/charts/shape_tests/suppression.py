"""Accuracy as a cue is removed more strongly."""

from collections import defaultdict

import altair as alt

from analysis.charts.dots import Dot
from analysis.charts.lines import line_plot
from analysis.charts.shape_tests.observers import INTERVALS, observer, stored_interval
from analysis.charts.theme import PALETTE, heading, themed
from analysis.exhibits import Plot
from analysis.results import Results


def curves(name: str, results: Results) -> list[Plot]:
    ways: dict[tuple[str, str], list[Dot]] = defaultdict(list)
    for cell in results.manifest.cells[: len(PALETTE)]:
        for row in results.attached("suppression", "kept", cell.levels):
            kept, way = stored_interval(row, "kept", 100), {"cue": row["cue"], "how": row["how"]}
            dot = Dot(f"{row['strength']:g}", observer(cell), {}, given=kept, levels=way)
            ways[row["cue"], row["how"]].append(dot)
    panels = [
        line_plot(dots, how, "Accuracy kept (%)", size=(180, 130)).properties(
            title=heading(f"Without {cue}")
        )
        for (cue, how), dots in ways.items()
    ]
    notes = [results.origin, f"Accuracy with the cue removed, over clean accuracy. {INTERVALS}"]
    if len(results.manifest.cells) > len(PALETTE):
        notes.append(f"The first {len(PALETTE)} models.")
    chart = alt.concat(*panels, columns=3).resolve_scale(y="shared")
    title = "Suppression of shape, texture and colour"
    return [Plot(name, themed(chart, title, *notes))] if panels else []
