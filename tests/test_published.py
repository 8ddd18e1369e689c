"""docs/results, and what the docs say of it."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from analysis.exhibits import Figure, Table
from analysis.folder import Folder
from analysis.papers import geirhos, hosseini, qiu
from analysis.scoreboard import lines, tally
from analysis.writing.tables import as_markdown

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs" / "results"
PAPERS = {"hosseini": hosseini.SPACES, "qiu": qiu.SPACES}


@pytest.fixture(scope="module")
def folder():
    return Folder(RESULTS)


def published(spaces):
    return [name for name in spaces if (RESULTS / "studies" / name).is_dir()]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def test_it_holds_no_weights():
    files = [*RESULTS.glob("trials/**/*.*"), *RESULTS.glob("studies/**/*.*")]
    assert {path.suffix for path in files} == {".json", ".parquet"}


@pytest.mark.parametrize("paper", PAPERS)
def test_a_papers_results_are_small_and_whole(folder, paper):
    sizes = {}
    for results in folder.studies(published(PAPERS[paper]), "laptop"):
        assert {trial.state for trial in results.standings.values()} == {"done"}
        assert results.manifest.seeds >= 3
        own = results.standings
        sizes |= {p: size for p, size in results.catalog.sizes.items() if p.split("/")[1] in own}
    assert 0 < sum(sizes.values()) < 10**7


@pytest.mark.parametrize("paper", PAPERS)
def test_the_docs_give_the_verdicts_and_numbers_of_the_published_results(folder, paper):
    verdicts = folder.verdicts(published(PAPERS[paper]), "laptop")
    for verdict in verdicts:
        (row,) = re.findall(
            rf"^\| {verdict.id} \| \**{verdict.word}\b.*", page(paper), re.MULTILINE
        )
        assert [line.ours for line in lines(verdict) if line.ours not in row] == []
    for text in (page(paper), (ROOT / "README.md").read_text()):
        assert tally(verdicts) in " ".join(text.split())


@pytest.mark.parametrize("paper", PAPERS)
def test_the_docs_give_the_papers_tables_as_the_published_results_have_them(folder, paper):
    tables = [
        exhibit
        for results in folder.studies(published(PAPERS[paper]), "laptop")
        for exhibit in PAPERS[paper][results.manifest.space].exhibits(results)
        if isinstance(exhibit, Table) and exhibit.title.startswith("Table ")
    ]
    assert len(tables) >= 2
    for table in tables:
        text = page(paper).split(f"**{table.title}**\n\n")[1].split("\n\n")[0]
        headings, _, *rows = (line[2:-2].split(" | ") for line in text.splitlines())
        assert rows == replace(table, frame=table.frame[headings]).texts


def test_every_claim_figure_and_table_of_the_first_paper_rebuilds(folder):
    verdicts = folder.verdicts(list(hosseini.SPACES), "laptop")
    assert {int(re.match(r"H(\d+)", v.id)[1]) for v in verdicts} == set(range(1, 18))
    assert "not run" not in tally(verdicts)
    names = set()
    for results in folder.studies(list(hosseini.SPACES), "laptop"):
        for exhibit in hosseini.SPACES[results.manifest.space].exhibits(results):
            names.add(exhibit.name)
            shown = exhibit.chart.to_json() if isinstance(exhibit, Figure) else str(exhibit.texts)
            assert "no results" not in shown
            assert "not run" not in shown
    assert names >= {*(f"figure{number}" for number in range(1, 9)), "table1", "table2"}


def test_the_cue_conflict_result_is_the_known_one_and_the_docs_give_it(folder):
    (results,) = folder.studies(["cue_conflict"], "laptop")
    _, table = geirhos.exhibits(results)
    rows = {name: numbers for name, *numbers in table.frame.rows()}
    assert rows["People"][:2] == [9236, 398]
    assert round(rows["resnet50.a1_in1k"][2], 3) == 0.213
    assert as_markdown(table).split("\n\n")[1] in page("geirhos")
