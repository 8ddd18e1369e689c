"""Accuracy as a cue is removed more strongly."""

import altair as alt

from analysis.charts.shape_tests.observers import INTERVALS, observer
from analysis.charts.theme import PALETTE, drawing, heading, line_styles, themed
from analysis.exhibits import Plot
from analysis.results import Results


def curves(name: str, results: Results) -> list[Plot]:
    rows = [
        {"model": observer(cell), **row, **{n: 100 * row[n] for n in ("kept", "low", "high")}}
        for cell in results.manifest.cells[: len(PALETTE)]
        for row in results.attached("suppression", "kept", cell.levels)
    ]
    if not rows:
        return []
    models = [*dict.fromkeys(row["model"] for row in rows)]
    colour, dash = line_styles("model", models, columns=2)
    kept, low = (alt.Y(f"{field}:Q", title="Accuracy kept (%)") for field in ("kept", "low"))
    tips = ["model:N", *(alt.Tooltip(f"{n}:Q", format=".1f") for n in ("kept", "low", "high"))]
    panels = []
    for cue, how in dict.fromkeys((row["cue"], row["how"]) for row in rows):
        base = drawing([row for row in rows if row["how"] == how]).encode(
            alt.X("strength:O", title=how, axis={"labelAngle": 0}).scale(type="point"),
            alt.XOffset("model:N").scale(domain=models, type="point", range=[-6, 6]),
            colour,
        )
        panel = alt.layer(
            base.mark_rule(opacity=0.5).encode(low, y2="high:Q"),
            base.mark_line().encode(kept, dash),
            base.mark_circle(opacity=1).encode(kept, tooltip=tips),
        )
        panels.append(panel.properties(title=heading(f"Without {cue}"), width=180, height=130))
    notes = [results.origin, f"Accuracy with the cue removed, over clean accuracy. {INTERVALS}"]
    if len(results.manifest.cells) > len(PALETTE):
        notes.append(f"The first {len(PALETTE)} models.")
    chart = alt.concat(*panels, columns=3).resolve_scale(y="shared")
    return [Plot(name, themed(chart, "Suppression of shape, texture and colour", *notes))]
