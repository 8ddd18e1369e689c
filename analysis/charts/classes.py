"""A data set's classes by group, from what `class_table` attaches."""

import altair as alt

from analysis.charts.theme import INK, OURS, drawing, heading, themed
from analysis.exhibits import Plot
from analysis.results import Results


def class_figure(name: str, results: Results) -> list[Plot]:
    classes, panels = results.attached("classes", "classes", {}), []
    for group in dict.fromkeys(row["group"] for row in classes):
        members = [row for row in classes if row["group"] == group]
        coarse = [row["coarse"] for row in members]
        rows = [{**row, "_place": coarse[:n].count(row["coarse"])} for n, row in enumerate(members)]
        used = alt.when("datum.used")
        base = drawing(rows).encode(
            alt.X("_place:O", axis=None),
            alt.Y("coarse:N", title=None, sort=None, axis=alt.Axis(ticks=False, domain=False)),
        )
        boxes = base.mark_rect(stroke="white", strokeWidth=2).encode(
            color=used.then(alt.value(OURS)).otherwise(alt.value("#eeeeee"))
        )
        names = base.mark_text(fontSize=11).encode(
            text="name:N", color=used.then(alt.value("white")).otherwise(alt.value(INK))
        )
        size = {"width": alt.Step(140), "height": alt.Step(20)}
        panels.append((boxes + names).properties(title=heading(group.capitalize()), **size))
    title, note = "Figure 1. The classes, by coarse group", "This scale uses the dark ones."
    chart = themed(alt.vconcat(*panels), title, results.origin, note)
    return [Plot(name, chart)] if panels else []
