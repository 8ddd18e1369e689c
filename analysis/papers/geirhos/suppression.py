"""Accuracy as a cue is removed more strongly."""

import altair as alt

from analysis.charts.theme import DASHES, PALETTE, drawing, heading, themed
from analysis.exhibits import Figure
from analysis.papers.geirhos.observers import INTERVALS, observer
from analysis.results import Results


def curves(results: Results) -> list[Figure]:
    rows = [
        {"model": observer(cell), **own, **{n: 100 * own[n] for n in ("kept", "low", "high")}}
        for cell in results.manifest.cells[: len(PALETTE)]
        for own in results.attached("suppression", "kept", cell.levels)
    ]
    if not rows:
        return []
    models = [*dict.fromkeys(own["model"] for own in rows)]
    legend = alt.Legend(title=None, columns=2, symbolType="stroke", symbolSize=400)
    colour = alt.Color("model:N", legend=legend).scale(domain=models, range=PALETTE[: len(models)])
    dash = alt.StrokeDash("model:N", legend=legend).scale(
        domain=models, range=DASHES[: len(models)]
    )
    kept, low = (alt.Y(f"{field}:Q", title="Accuracy kept (%)") for field in ("kept", "low"))
    tips = ["model:N", *(alt.Tooltip(f"{n}:Q", format=".1f") for n in ("kept", "low", "high"))]
    panels = []
    for cue, how in dict.fromkeys((own["cue"], own["how"]) for own in rows):
        base = drawing([own for own in rows if own["how"] == how]).encode(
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
    return [
        Figure("suppression", themed(chart, "Suppression of shape, texture and colour", *notes))
    ]
