import csv
import io
import shutil
import subprocess

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from analysis.exhibits import Table
from analysis.writing.tables import as_csv, as_latex, as_markdown
from tests.analysis.test_figures import drawn
from tests.workspace import Workspace

AWKWARD = ["val.acc", "<b>", "50%", "=1+1", "[1]", "*", "a_b & c|d", r"\input{x}", "$^~#", "a--b"]
FOREIGN = "naïve λ 日本 Þ ✓ \x07"
WORDS = st.text(r"ab_*`[]()<>!&#;|\~$-=+1." + " ", min_size=1).map(str.split).map(" ".join)
needs_latex = pytest.mark.skipif(
    not all(map(shutil.which, ["pdflatex", "pdftotext"])), reason="needs pdflatex and pdftotext"
)


def table_of(texts):
    frame = pl.DataFrame({texts[0]: texts, "number": [-1.5] * len(texts)})
    return Table("t", texts[-1], frame, texts)


@given(WORDS.filter(bool))
def test_markdown_renders_as_the_text_that_went_in(text):
    tokens = MarkdownIt("gfm-like", {"linkify": False}).parse(as_markdown(table_of([text])))
    inline = [token.children for token in tokens if token.type == "inline"]
    shown = ["".join(c.content for c in children if c.type == "text") for children in inline]
    assert shown == [text, text, "number", text, "\N{MINUS SIGN}1.5", f"Note. {text}"]


def test_a_spreadsheet_runs_nothing_and_numbers_stay_numbers():
    texts = ["=1+1", "+a", "-a", "@a", " =a", "-2", "-1e-05", 'a,"b"\nc', "<b>"]
    head, *rows = csv.reader(io.StringIO(as_csv(table_of(texts))))
    assert head == ["'=1+1", "number"]
    assert [row[0] for row in rows] == [f"'{text}" for text in texts[:5]] + texts[5:]
    assert {row[1] for row in rows} == {"-1.5"}


@needs_latex
@pytest.mark.parametrize("main", ["table", "paper"])
def test_latex_compiles_alone_and_inside_a_paper(tmp_path, main):
    latin = "".join(map(chr, range(0x20, 0x180))) + "αβγδεζηθικλμνξοπρστυφχψω"
    (tmp_path / "table.tex").write_text(as_latex(table_of([*AWKWARD * 5, FOREIGN, "end"])))
    (tmp_path / "latin.tex").write_text(as_latex(table_of(["a", latin])))
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\begin{document}\input{latin}\input{table} After.\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", main]
    compiled = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert compiled.returncode == 0, compiled.stdout[-2000:]
    text = subprocess.check_output(["pdftotext", f"{main}.pdf", "-"], cwd=tmp_path, text=True)
    for expected in ("<b>", "50%", "=1+1", "[1]", "& c|d", r"\input{x}", "$^~#", "a--b", "U+65E5"):
        assert expected in text
    assert ("After." in text) == (main == "paper")


ABLATION = """
import random

FULL = dict(
    augmentation=True, batch_norm=True, dropout=True, label_smoothing=True,
    weight_decay=True, warmup=True, width=64, optimizer="adam",
)
OTHER = {factor: False for factor in FULL} | dict(width=16, optimizer="sgd")
COSTS = dict(zip(FULL, [0.031, 0.124, -0.004, 0.002, 0.011, 0.0, 0.058, 0.017]))

@dataclass(frozen=True)
class Config:
    changed: str

def config(levels, scale):
    return Config("".join(factor for factor in FULL if levels[factor] != FULL[factor]))

def train(config, trial):
    noise, cost = random.Random(f"{config}{trial.seed}").gauss, COSTS.get(config.changed, 0)
    accuracy, bias = 0.93 - cost + noise(0, 0.002), 0.3 + cost + noise(0, 0.01)
    trial.report(1, {"accuracy": accuracy, "bias": bias, "wild": [0.02, 0.2, 0.44][trial.seed]})

def table(scores, **more):
    return Figure("Ablation", scores, kind="table", percent=True, **{"against": FULL} | more)

one = {"Accuracy": Score("accuracy")}
two = one | {"Shape bias": Score("bias")}
cells = ablation(**{factor: [FULL[factor], OTHER[factor]] for factor in FULL})
space = Space(train, config, cells, seeds=3, figures={
    "one": table(one, best="highest"),
    "two": table(two, best="highest", spread="sd"),
    "errors": table(one, best="lowest", spread="se"),
    "wide": table(two),
    "wild": table({"Wild": Score("wild")}, against=None),
    "unlike": table(one, against={"dropout": True}),
})
"""


@pytest.fixture(scope="module")
def ablated(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("ablation")) as lab:
        lab.write("a.py", ABLATION)
        lab.run("a.py")
        with pytest.warns(UserWarning, match="unlike could not .* other levels of augmentation"):
            return drawn(lab), lab.table("a")


def test_an_ablation_names_its_rows_and_gives_paired_differences(ablated):
    found, stored = ablated
    assert found["one"].frame["Variant"].to_list() == [
        *("Full model", "without augmentation", "without batch_norm", "without dropout"),
        *("without label_smoothing", "without weight_decay", "without warmup"),
        *("width = 16", "optimizer = sgd"),
    ]
    values = 100 * stored.filter(metric="accuracy")["value"].to_numpy().reshape(9, 3)
    paired = values[2] - values[0]
    one, two, errors = (pl.read_csv(as_csv(found[n]).encode()) for n in ("one", "two", "errors"))
    assert one["batch_norm"].to_list() == [True, True, False, *[True] * 6]
    margin = 4.302653 * paired.std(ddof=1) / 3**0.5
    assert one["Δ Accuracy: mean"][2] == pytest.approx(paired.mean())
    assert one["Δ Accuracy: high"][2] == pytest.approx(paired.mean() + margin)
    assert two["Δ Accuracy: sd"][2] == pytest.approx(paired.std(ddof=1))
    assert errors["Accuracy: se"].to_numpy() == pytest.approx(values.std(1, ddof=1) / 3**0.5)
    assert (found["one"].bold, found["errors"].bold) == ({(values.mean(1).argmax(), 1)}, {(2, 1)})
    assert f"**{found['errors'].frame['Accuracy'][2]}**" in as_markdown(found["errors"])


def test_a_table_says_only_what_applies_and_no_share_passes_its_bounds(ablated):
    found, _ = ablated
    said = " ".join(found["one"].notes)
    assert "95% intervals over seeds." in said
    assert "paper" not in said
    assert "scale" not in said
    assert found["wild"].frame["Wild"].to_list() == ["22.0 [0.0, 74.3]"]
    assert "Intervals are cut at 0 and 100." in found["wild"].notes


def test_no_difference_is_given_between_unlike_rows(ablated):
    assert "unlike" not in ablated[0]


@needs_latex
@pytest.mark.parametrize(("name", "packages"), [("one", ""), ("two", ""), ("wide", "graphicx")])
def test_an_ablation_fits_one_column_of_two(ablated, tmp_path, name, packages):
    (tmp_path / "ablation.tex").write_text(as_latex(ablated[0][name]))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[twocolumn]{{article}}\usepackage{{{packages}}}\begin{{document}}"
        r"\begin{table}\caption{Ours.}\input{ablation}\end{table}Text.\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper"]
    assert "Overfull" not in subprocess.check_output(command, cwd=tmp_path, errors="replace")
    text = subprocess.check_output(["pdftotext", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert "without dropout" in text
    assert "Ablation" not in text


def test_a_table_of_numbers_takes_its_digits_from_each_rows_interval():
    frame = pl.DataFrame({"estimate": [0.99931], "ci_low": [0.99911], "ci_high": [0.99951]})
    assert Table("t", "T", frame).texts == [["0.9993", "0.9991", "0.9995"]]
