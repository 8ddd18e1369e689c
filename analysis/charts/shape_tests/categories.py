"""Shape and texture answers, category by category."""

import altair as alt
import polars as pl

from analysis.charts.shape_tests import observers
from analysis.charts.theme import FAINT_INK, PALETTE, PEOPLE, SHAPES, Row, drawing, themed
from analysis.exhibits import Plot, Table
from analysis.results import Results

METHOD = "Shape bias is shape answers / (shape + texture answers), where the cues conflict."


def _counts(results: Results) -> pl.DataFrame:
    rows: dict[tuple[str, str], Row] = {}
    for cell in results.manifest.cells:
        evaluation = "shape_bias" if "shape_bias" in cell.evaluations else None
        for row in results.attached("categories", evaluation, cell.levels):
            observer = PEOPLE if row["by"] == "people" else observers.observer(cell)
            rows[observer, row["category"]] = {**row, "observer": observer}
    return pl.DataFrame(sorted(rows.values(), key=lambda row: row["observer"] == PEOPLE))


def _with_bias(counts: pl.DataFrame, *by: str) -> pl.DataFrame:
    sums = counts.group_by(by, maintain_order=True).agg(pl.col("shape", "texture").sum())
    bias = pl.col("shape") / (pl.col("shape") + pl.col("texture"))
    return sums.with_columns(bias=bias.fill_nan(None))


def by_category(name: str, results: Results) -> list[Plot]:
    if (counts := _counts(results)).is_empty():
        return []
    each, pooled = _with_bias(counts, "observer", "category"), _with_bias(counts, "observer")
    models = [model for model in pooled["observer"] if model != PEOPLE]
    drawn = models[: len(SHAPES) - 1]
    looks = dict(zip(drawn, zip(PALETTE[:1] + PALETTE[2:], SHAPES, strict=False), strict=False))
    looks |= {PEOPLE: (PALETTE[1], SHAPES[-1])} if PEOPLE in pooled["observer"] else {}
    colours, shapes = map(list, zip(*looks.values(), strict=True))
    order = each.filter(observer=list(looks)[-1]).sort("bias", descending=True, nulls_last=True)
    legend = alt.Legend(title=None, columns=3)
    colour = alt.Color("observer:N", legend=legend).scale(domain=list(looks), range=colours)
    x = alt.X("bias:Q", title="Share of answers that follow the shape, and not the texture").scale(
        domain=[1, 0], padding=10, nice=False
    )

    def layer(frame: pl.DataFrame) -> alt.Chart:
        shown = frame.filter(pl.col("observer").is_in(list(looks))).drop_nulls("bias")
        tips = [alt.Tooltip(f"{name}:N") for name in shown.columns[:-1]]
        tips.append(alt.Tooltip("bias:Q", format=".3f"))
        return drawing(shown.to_dicts()).encode(x.axis(grid=False), colour, tooltip=tips)

    points = layer(each).mark_point(filled=True, size=90, opacity=0.9)
    rows = alt.Axis(grid=True, ticks=False, titleColor=FAINT_INK)
    chart = layer(pooled).mark_rule(strokeWidth=1.5) + points.encode(
        alt.Y("category:N", title="Shape", axis=rows).scale(domain=order["category"].to_list()),
        alt.Shape("observer:N", legend=legend).scale(domain=list(looks), range=shapes),
    )
    notes = [results.origin, f"{METHOD} Upright lines pool all categories."]
    if len(models) > len(drawn):
        notes.append(f"The first {len(drawn)} of {len(models)} models.")
    sized = chart.properties(width=520, height=alt.Step(24))
    return [Plot(name, themed(sized, "Shape bias, by the shape's category", *notes))]


def table(name: str, results: Results) -> list[Table]:
    def consistency(observer: str) -> float | None:
        if observer == PEOPLE:
            cells, metric = results.manifest.cells, "people_error_consistency"
        else:
            cells, metric = results.cells({"model": observer}), "error_consistency"
        return next((value for c in cells for value in results.values(c, metric).values()), None)

    rows = [
        (*row, consistency(row[0])) for row in _with_bias(_counts(results), "observer").iter_rows()
    ]
    headings = ["Observer", "Shape answers", "Texture answers", "Shape bias", "Error consistency"]
    key = (
        "Error consistency is Cohen's kappa on right or wrong, the shape being right, averaged "
        "over people; for people, over their pairs."
    )
    frame = pl.DataFrame(rows, headings, orient="row")
    return [Table(name, "Shape bias", frame, [results.origin, METHOD, key])]
