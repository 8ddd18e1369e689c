"""Figures 1 and 2 and Table 4."""

import math
import statistics
from collections.abc import Iterator

import altair as alt

from analysis.charts.dots import Dot
from analysis.charts.entries import Entry, table_of
from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import INK, OURS, drawing, heading, themed
from analysis.exhibits import Figure, Table
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.references import cited
from analysis.results import Results
from study.spec.claims import Score
from study.stats.interval import BySeed

SHAPE, TEXTURE = ("Selfinfo", "Canny"), ("P4", "P8", "P16")
TESTS = {"accuracy": "Clean", "corrupted": "Corrupted"}
TRAINED_AND_TESTED = [
    ("animals", "animals"),
    ("artifacts", "artifacts"),
    *(("all", tested) for tested in ("animals", "artifacts", "all")),
]
PICTURED = {"classes": "animals", "cue": "Selfinfo"}


def figure_1(results: Results) -> Iterator[Figure]:
    classes, panels = results.attached("classes", "classes", PICTURED), []
    for group in dict.fromkeys(row["group"] for row in classes):
        own = [row for row in classes if row["group"] == group]
        coarse = [row["coarse"] for row in own]
        rows = [{**row, "_place": coarse[:n].count(row["coarse"])} for n, row in enumerate(own)]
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
    if panels:
        title, note = "Figure 1. The classes, by coarse group", "This scale uses the dark ones."
        yield Figure("figure1", themed(alt.vconcat(*panels), title, results.origin, note))


def figure_2(results: Results) -> Iterator[Figure]:
    tiles = [
        Tile(str(sample["class"]), sample["operations"] or "Original", sample)
        for sample in results.attached("samples", "cues", PICTURED)
    ]
    if tiles:
        grid = image_grid(tiles, ["Original", *SHAPE, *TEXTURE], None, side=96, named_rows=False)
        title = "Figure 2. Two shape cues and three texture cues, as we reconstruct them"
        note = "Shown at this scale's size on public-domain and CC0 photographs from scikit-image."
        yield Figure("figure2", themed(alt.vconcat(grid), title, results.origin, note))


def by_cue(results: Results) -> Figure:
    dots = []
    for classes in results.manifest.factors["classes"]:
        for cue in results.manifest.factors["cue"]:
            for metric, name in TESTS.items():
                paper = cited(results, "qiu", metric, classes, classes, cue)
                values = results.score(Score(f"{metric}/own", {"classes": classes, "cue": cue}))
                dots.append(Dot(f"{classes}: {cue}", f"{name} (%)", values, paper))
    title = "Test accuracy of a ResNet that sees nothing but cues"
    return accuracy_figure("cues", title, results, dots, note="The paper has 128 classes.")


def table_4(results: Results) -> Table:
    rows = []
    for metric, name in TESTS.items():
        for trained, tested in TRAINED_AND_TESTED:
            scored = f"{metric}/{'own' if trained == tested else tested}"
            values = {
                c: results.score(Score(scored, {"classes": trained, "cue": c}))
                for c in SHAPE + TEXTURE
            }
            paper = cited(results, "qiu", metric, trained, tested) or {}
            ratio = Entry(_ratios(values), paper.get("ratio"), percent=False, geometric=True)
            rows.append(
                {"Images": name, "Trained on": trained, "Tested on": tested}
                | {cue: Entry(own, paper.get(cue)) for cue, own in values.items()}
                | {"Shape / texture": ratio}
            )
    title = "Table 4. Test accuracy on single cues"
    return table_of("table4", title, results, rows, "Ratios are geometric means.")


def _ratios(values: dict[str, BySeed]) -> BySeed:
    def mean(cues: tuple[str, ...], seed: int) -> float:
        return statistics.fmean(values[cue][seed] for cue in cues) or math.nan

    seeds = sorted(set.intersection(*map(set, values.values())))
    return {seed: mean(SHAPE, seed) / mean(TEXTURE, seed) for seed in seeds}
