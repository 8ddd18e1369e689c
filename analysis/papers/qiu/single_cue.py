"""Figures 1 and 2 and Table 4."""

import math
import statistics
from collections.abc import Iterator

import altair as alt
import polars as pl

from analysis.charts.dots import Dot
from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import INK, OURS, drawing, heading, themed
from analysis.exhibits import Exhibit, Figure, Table, evidence, with_interval
from analysis.papers.accuracies import TABLE_KEY, accuracy_figure, table_entry
from analysis.papers.references import cited
from analysis.results import BySeed, Results
from study.stats.interval import t_interval

SHAPE, TEXTURE = ("Selfinfo", "Canny"), ("P4", "P8", "P16")
TESTS = {"accuracy": "Clean", "corrupted": "Corrupted"}
TRAINED_AND_TESTED = [
    ("animals", "animals"),
    ("artifacts", "artifacts"),
    *(("all", tested) for tested in ("animals", "artifacts", "all")),
]
PICTURED = {"classes": "animals", "cue": "Selfinfo"}


def exhibits(results: Results) -> list[Exhibit]:
    return [*_figure_1(results), *_figure_2(results), _by_cue(results), _table_4(results)]


def _figure_1(results: Results) -> Iterator[Figure]:
    classes, panels = results.attached("classes", "classes", PICTURED), []
    for group in dict.fromkeys(row["group"] for row in classes):
        own = [row for row in classes if row["group"] == group]
        coarse = [row["coarse"] for row in own]
        rows = [{**row, "place": coarse[:n].count(row["coarse"])} for n, row in enumerate(own)]
        used = alt.when("datum.used")
        base = drawing(rows).encode(
            alt.X("place:O", axis=None),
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
    if panels:
        title, note = "Figure 1. The classes, by coarse group", "This scale uses the dark ones."
        yield Figure("figure1", themed(alt.vconcat(*panels), title, results.origin, note))


def _figure_2(results: Results) -> Iterator[Figure]:
    tiles = [
        Tile(str(sample["class"]), sample["operations"] or "Original", sample)
        for sample in results.attached("samples", "cues", PICTURED)
    ]
    if tiles:
        grid = image_grid(tiles, ["Original", *SHAPE, *TEXTURE], None, side=96, named_rows=False)
        title = "Figure 2. Two shape cues and three texture cues, as we reconstruct them"
        note = "Shown at this scale's size on public-domain and CC0 photographs from scikit-image."
        yield Figure("figure2", themed(alt.vconcat(grid), title, results.origin, note))


def _by_cue(results: Results) -> Figure:
    dots = []
    for classes in results.manifest.factors["classes"]:
        for cue in results.manifest.factors["cue"]:
            for metric, name in TESTS.items():
                paper = cited(results, "qiu", metric, classes, classes, cue)
                values = results.by_seed(f"{metric}/own", {"classes": classes, "cue": cue})
                dots.append(Dot(f"{classes}: {cue}", f"{name} (%)", values, paper))
    title = "Test accuracy of a ResNet that sees nothing but cues"
    return accuracy_figure("cues", title, results, dots, note="The paper has 128 classes.")


def _table_4(results: Results) -> Table:
    rows = []
    counts: list[int] = []
    for metric, name in TESTS.items():
        for trained, tested in TRAINED_AND_TESTED:
            scored = f"{metric}/{'own' if trained == tested else tested}"
            values = [
                results.by_seed(scored, {"classes": trained, "cue": c}) for c in SHAPE + TEXTURE
            ]
            paper = cited(results, "qiu", metric, trained, tested) or {}
            entries = map(table_entry, values, map(paper.get, SHAPE + TEXTURE))
            ratio = _ratio(values) + (f" ({paper['ratio']:.2f})" if "ratio" in paper else "")
            rows.append([name, trained, tested, *entries, ratio])
            counts += map(len, values)
    headings = ["Images", "Trained on", "Tested on", *SHAPE, *TEXTURE, "Shape / texture"]
    notes = [results.origin, evidence(counts), TABLE_KEY, "Ratios are geometric means."]
    frame = pl.DataFrame(rows, headings, orient="row")
    return Table("table4", "Table 4. Test accuracy on single cues", frame, notes)


def _ratio(values: list[BySeed]) -> str:
    seeds = sorted(set.intersection(*map(set, values)))
    sides = [
        [statistics.fmean(own[seed] for own in side) for seed in seeds]
        for side in (values[: len(SHAPE)], values[len(SHAPE) :])
    ]
    if not seeds or min(map(min, sides)) <= 0:
        return "undefined" if seeds else "not run"
    logarithms = (math.log(shape / texture) for shape, texture in zip(*sides, strict=True))
    return with_interval(t_interval(logarithms).exponential)
