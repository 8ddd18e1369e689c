import re

import numpy as np
import polars as pl
import pytest
import vl_convert

from analysis import report
from analysis.charts.cells import cell_figure
from analysis.findings import _exhibits
from analysis.folder import Folder
from analysis.writing.tables import as_csv
from study import Figure, Mistake, Score, Space, grid
from tests.workspace import WIDTHS

pytestmark = pytest.mark.usefixtures("code_unfollowed")

SPACE = "Space(train, Config(), grid(width=[8, 16]), seeds=2)"


def with_figures(figures, more=""):
    return WIDTHS.replace(SPACE, f"{SPACE[:-1]}, figures={figures}{more})")


def reported(lab, study="a"):
    report.main(results=str(lab.results))
    return lab.results / "report" / study / "demo"


def drawn(lab, study="a"):
    """Without their files, which take most of a report's time."""
    return {exhibit.name: exhibit for exhibit in _exhibits(study, lab.results, None)}


def test_each_kind_of_figure_holds_the_stored_means(lab):
    kinds = ("dots", "lines", "heat", "curves", "table")
    each = "Figure('T', {'Ours': Score('score')}, kind=kind, by='width')"
    lab.write("a.py", with_figures(f"{{kind: {each} for kind in {kinds}}}"))
    lab.run("a.py")
    folder = reported(lab)
    for kind in kinds:
        numbers = pl.read_csv(folder / f"{kind}.csv").select(pl.col(pl.Float64))
        assert {24.5, 48.5} <= {value for row in numbers.rows() for value in row}, kind
    table = pl.read_csv(folder / "table.csv").row(0, named=True)
    assert table["Ours"] == "24.5 [18.1, 30.9]"
    assert [table[f"Ours: {part}"] for part in ("low", "high", "n")] == pytest.approx(
        [24.5 - 6.3531, 24.5 + 6.3531, 2], abs=1e-4
    )
    assert not list(folder.glob("metric*"))


def test_levels_that_would_hide_each_other_are_spaced_evenly(lab):
    space = with_figures("{'a': Figure('T', {'Ours': Score('score')}, kind='lines', by='width')}")
    lab.write("a.py", space.replace("[8, 16]", "[100, 10, 99]"))
    lab.run("a.py")
    assert '"domain":["10","99","100"]' in (json := drawn(lab)["a"].json)
    assert "width (not to scale)" in json


def test_the_intervals_of_several_lines_stand_side_by_side(lab):
    scores = "{name: Score('score') for name in 'ABC'}"
    lab.write("a.py", with_figures(f"{{'a': Figure('T', {scores}, kind='lines', by='width')}}"))
    lab.run("a.py")
    svg = vl_convert.vegalite_to_svg(drawn(lab)["a"].json)
    places = re.findall(r'"rule mark" transform="translate\(([\d.]+),', svg)
    assert len(places) == 6 and min(np.diff(sorted(map(float, places)))) > 10


def test_no_kind_of_figure_averages_the_seeds_that_a_nan_leaves(lab):
    kinds, score = ("dots", "lines", "heat", "table"), "config.width * epoch + trial.seed"
    each = "Figure('T', {'Ours': Score('score')}, kind=kind, by='width')"
    space = with_figures(f"{{kind: {each} for kind in {kinds}}}")
    lab.write("a.py", space.replace(score, f"... if config.width + trial.seed == 8 else {score}"))
    lab.run("a.py")
    found = drawn(lab)
    for kind in kinds[:3]:
        assert found[kind].frame.drop_nulls("n")["value"].to_list() == [48.5]
        assert "The mean is undefined in 1 of 2 places" in found[kind].json
    assert found["table"].frame["Ours"].to_list() == ["undefined", "48.5 [42.1, 54.9]"]


DIVERGING = """
@dataclass(frozen=True)
class Config:
    width: int = 8

def train(config, trial):
    unstable = config.width == 32 or (config.width == 16 and trial.seed < 4)
    for epoch in (1, 2, 3):
        if unstable and epoch == 2:
            trial.report(epoch, {"loss": float("nan")})
        score = config.width * epoch + trial.seed
        gappy = ... if (epoch, trial.seed) == (2, 0) else score
        trial.report(epoch, {"loss": 1 / score, "score": score, "gappy": gappy})

ours = {"Ours": Score("score")}
kinds = ("dots", "lines", "heat", "curves")
figures = {kind: Figure("T", ours, kind=kind, by="width") for kind in kinds}
figures["table"] = Figure("T", ours, kind="table", against={"width": 8}, best="highest")
figures["scatter"] = Figure("T", ours | {"Loss": Score("loss")}, kind="scatter")
space = Space(train, Config(), grid(width=[8, 16, 32]), seeds=6, figures=figures)
"""


def test_a_cell_that_lost_seeds_is_marked_everywhere_and_is_never_the_best(lab):
    lab.write("a.py", DIVERGING)
    assert re.search(r"16 .* 2 \(4 diverged\)", lab.run("a.py"))
    found = drawn(lab)
    (found["default"],) = cell_figure(Folder(lab.results).study("a", None), "score", 1)
    for kind in ("dots", "lines", "heat", "scatter", "default"):
        assert found[kind].chart.to_dict(validate=True)
        column = "y diverged" if kind == "scatter" else "diverged"
        assert found[kind].frame[column].drop_nulls().to_list() == [4, 6], kind
        assert "Seeds that diverged are left out" in found[kind].json
    table = found["table"]
    assert table.frame["Ours"].to_list() == [
        "26.5 [24.5, 28.5]",
        "52.5 [46.1, 58.9] †",
        "diverged †",
    ]
    assert table.frame["Δ Ours"].to_list() == ["", "+24.0 †", "diverged †"]
    assert table.bold == {(0, 1)}
    assert pl.read_csv(as_csv(table).encode())["Ours: diverged"].to_list() == [None, 4, 6]
    lost = found["cells"].frame.select("width", "seeds diverged").unique().sort("seeds diverged")
    assert lost.rows() == [("8", 0), ("16", 4), ("32", 6)]

    def mean_epochs(figure, **where):
        return figure.frame.drop_nulls("n").filter(**where)["epoch"].to_list()

    assert mean_epochs(found["curves"], panel="width=8") == [1, 2, 3]
    assert mean_epochs(found["curves"], panel="width=16 († 4 diverged)") == [1]
    assert mean_epochs(found["curves1"], panel="loss", line="width=16 († 4 diverged)") == [1]
    assert mean_epochs(found["curves1"], panel="gappy", line="width=8") == [1, 3]


def test_a_curve_of_several_cells_has_a_seed_only_where_all_of_them_do(lab):
    space = with_figures("{'a': Figure('T', {'Ours': Score('score')}, kind='curves')}")
    fails = "    assert (config.width, trial.seed) != (16, 1)\n    for epoch"
    lab.write("a.py", space.replace("    for epoch", fails))
    lab.run("a.py")
    means = drawn(lab)["a"].frame.drop_nulls("n")
    assert means["value", "n"].rows() == [(12, 1), (24, 1), (36, 1)]


def test_the_shape_tests_figures_read_every_seed(lab):
    space = with_figures("{name: f'geirhos/{name}' for name in ('observers', 'differences')}")
    bias = '"shape_bias": config.width * (1 + trial.seed) / 100'
    lab.write("a.py", space.replace('"score": config.width * epoch + trial.seed', bias))
    lab.run("a.py")
    found = drawn(lab)
    assert found["observers"].frame.drop_nulls("n")["value"].to_list() == pytest.approx([24, 12])
    assert found["differences"].frame["Shape bias"][0].startswith("12.0 [")


PICTURED = """
import numpy as np
from study.spec.folds import picture_mean

@dataclass(frozen=True)
class Config:
    width: int = 8

def train(config, trial):
    right = np.random.RandomState(config.width).rand(100) < 0.5 + config.width / 50
    right[trial.seed] = ~right[trial.seed]
    trial.report(1, {"score": picture_mean(right), "loss": 1 + trial.seed})

narrow, wide = (Score("score", {"width": width}) for width in (8, 16))
scores = {"Ours": Score("score"), "Loss": Score("loss")}
space = Space(
    train, Config(), grid(width=[8, 16]), seeds=3, claims=[Claim("C", "Wider", [wide > narrow])],
    figures={
        "table": Figure("T", scores, kind="table", against={"width": 8}),
        "dots": Figure("T", {"Ours": wide}),
    },
)
"""


def test_figures_and_tables_have_the_interval_of_the_verdict_and_say_which(lab):
    lab.write("a.py", PICTURED)
    which = "over seeds and test pictures ({}), or over seeds ({})"
    assert which.format("score", "loss") in lab.run("a.py")
    found, (verdict,) = drawn(lab), Folder(lab.results).verdicts(["a"], None)
    judged, row = verdict.findings[0].interval, pl.read_csv(as_csv(found["table"]).encode())[1]
    assert judged.over == row["Δ Ours: over"].item() == "seeds and test pictures"
    assert row["Δ Ours: low", "Δ Ours: high"].row(0) == pytest.approx((judged.low, judged.high))
    assert which.format("Ours", "Loss") in " ".join(found["table"].notes)
    assert "intervals over seeds and test pictures." in found["dots"].json
    lows = found["dots"].frame["low"][0], found["cells"].frame.filter(metric="score")["ci_low"][1]
    assert lows == pytest.approx([row["Ours: low"].item()] * 2)


def test_a_scatter_has_a_point_for_each_cell_and_their_correlation(lab):
    scores = "{'Up': Score('score', {'rate': 0.2}), 'Across': Score('score', {'rate': 0.1})}"
    space = with_figures(f"{{'both': Figure('T', {scores}, kind='scatter')}}")
    space = space.replace("[8, 16]", "[1, 2, 3, 4], rate=[0.1, 0.2]")
    lab.write("a.py", space.replace("width * epoch", "width ** round(10 * config.rate)"))
    lab.run("a.py")
    figure = drawn(lab)["both"]
    points = figure.frame.select("width", "x value", "y value").rows()
    assert points == [(width, width + 0.5, width**2 + 0.5) for width in (1, 2, 3, 4)]
    # r is 25 / sqrt(5 * 129), and its ends are tanh(atanh(r) ± 1.96).
    said = " ".join(figure.spec["title"]["subtitle"])
    assert "r = 0.984 [0.432, 1]" in said
    assert "rank correlation is 1." in said


def test_a_figure_draws_two_studies_and_names_one_that_is_missing(lab):
    scores = "{'Now': Score('score'), 'Before': Score('score', study='b')}"
    lab.write("a.py", with_figures(f"{{'both': Figure('T', {scores})}}"))
    lab.run("a.py")
    assert "b has no results at this scale" in drawn(lab)["both"].json
    lab.write("b.py", WIDTHS.replace("[8, 16]", "[1, 3]"))
    lab.run("b.py")
    means = drawn(lab)["both"].frame.drop_nulls("n")
    assert means.select("row", "value").rows() == [("Now", 36.5), ("Before", 6.5)]


def test_a_name_alone_brings_no_papers_figure(lab):
    lab.write("negatives_count.py", WIDTHS)
    lab.run("negatives_count.py")
    assert {"metric1-score", "figure7"} & {*drawn(lab, "negatives_count")} == {"metric1-score"}


def test_a_figure_has_its_labels_and_names_what_it_averages(lab):
    labels = {"width": "Size", "width=8": "narrow", "width=": "{} wide"}
    each = f"Figure('T', {{'Ours': Score('score')}}, kind=kind, by='width', labels={labels})"
    space = with_figures(f"{{kind: {each} for kind in ('dots', 'table')}}")
    lab.write("a.py", space.replace("[8, 16]", "[8, 16], rate=[0.1, 0.2]"))
    lab.run("a.py")
    found = drawn(lab)
    assert found["table"].frame["Size"].to_list() == ["narrow", "16 wide"]
    means = found["dots"].frame.drop_nulls("n")
    assert means.select("row", "width").rows() == [("narrow", 8), ("16 wide", 16)]
    assert "Averaged within each seed over rate=0.1, 0.2." in found["table"].notes


def test_a_figure_that_cannot_be_drawn_says_why_and_costs_no_other(lab):
    figures = """{
        'typo': Figure('T', {'Ours': Score('scor')}),
        'foreign': 'hosseini/figure7',
        'absent': Pictures('T', None),
        'fine': Figure('T', {'Ours': Score('score')}),
    }"""
    lab.write("a.py", with_figures(figures))
    lab.run("a.py")
    printed, folder = lab.command("analysis.report"), lab.results / "report/a/demo"
    assert {"fine"} == {"fine", "typo", "absent"} & {path.stem for path in folder.glob("*.svg")}
    for said in (printed, (folder / "index.html").read_text()):
        assert "Did you mean" in said
        assert "No trial has the attachment" in said


def test_a_rebuild_draws_only_what_changed(lab):
    figures = "{w: Figure(w, {'Ours': Score('score', {'width': int(w)})}) for w in ('8', '16')}"
    lab.write("a.py", with_figures(figures))
    lab.run("a.py")

    def stamps():
        return {path: path.stat().st_mtime_ns for path in reported(lab).parents[1].rglob("*.*")}

    before = stamps()
    assert stamps() == before
    lab.edit("a.py", "Figure(w,", "Figure(w.replace('16', 'Wide'),")
    lab.run("a.py")
    changed = {path.name for path, stamp in stamps().items() if before.get(path) != stamp}
    assert {name for name in changed if re.search("svg|png|pdf", name)} == {
        *("16.svg", "16.png", "16.pdf")
    }


@pytest.mark.parametrize(
    ("make", "said"),
    [
        (lambda: {"a": Figure("T", {"x": Score("m")}, kind="line")}, "Did you mean 'lines'"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, kind="lines")}, "one factor"),
        (lambda: {"a": Figure("T", {"x": "m"})}, "a Score"),
        (lambda: {"a": Figure("T", {})}, "at least one Score"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, labels={"a": 1})}, "from text to text"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, kind="scatter")}, "must be two"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, spread="std")}, "Did you mean 'sd'"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, spread="sd")}, "are for a table"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, best=True)}, "'highest' or 'lowest'"),
        (lambda: {"a": Figure("T", {"x": Score("m")}, against={"a": [1]})}, "one level for each"),
        (lambda: {"../a": Figure("T", {"x": Score("m")})}, "letters, digits"),
        (lambda: {"Cells": Figure("T", {"x": Score("m")})}, "Rename that figure"),
    ],
)
def test_a_mistake_in_a_figure_is_refused_with_the_space(make, said):
    with pytest.raises(Mistake, match=said):
        Space(print, print, grid(), figures=make())


PARTS = """
def noisy(config, trial):
    scores = {str(sigma): config.width - sigma for sigma in (0.5, 2, 10)}
    return scores | {"": 0, "low": 0, "2/low": 0}

by_width = {f"Width {width}": Score("noisy/{sigma}", {"width": width}) for width in (8, 16)}
figures = {
    "lines": Figure("T", by_width, kind="lines", by="sigma", log=True),
    "table": Figure("T", {"Ours": Score("noisy/{sigma}")}, kind="table", by=["width", "sigma"]),
}
space = replace(space, evaluations={"noisy": noisy}, figures=figures)
"""


def test_an_evaluations_parts_serve_as_a_factor(lab):
    lab.write("a.py", WIDTHS + PARTS)
    lab.run("a.py")
    found = drawn(lab)
    means = found["lines"].frame.drop_nulls("n").select("line", "level", "value").rows()
    assert means == [(f"Width {w}", s, w - s) for w in (8, 16) for s in (0.5, 2, 10)]
    assert len(found["table"].frame) == 6
    with pytest.raises(Mistake, match="Add 'sigma' to `by`"):
        Figure("T", {"Ours": Score("noisy/{sigma}")})
