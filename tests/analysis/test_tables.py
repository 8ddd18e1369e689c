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
