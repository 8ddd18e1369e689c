"""docs/results, and what the docs say of it."""

import re
from pathlib import Path

import pytest

from analysis.exhibits import Figure
from analysis.folder import Folder
from analysis.papers import hosseini
from analysis.scoreboard import lines, tally

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "docs" / "results"


@pytest.fixture(scope="module")
def folder():
    return Folder(RESULTS)


def test_it_is_small_whole_and_holds_no_weights(folder):
    files = [*RESULTS.glob("trials/**/*.*"), *RESULTS.glob("studies/**/*.*")]
    assert {path.suffix for path in files} == {".json", ".parquet"}
    assert sum(path.stat().st_size for path in files) < 10**7
    for results in folder.studies(list(hosseini.SPACES), "laptop"):
        assert {trial.state for trial in results.standings.values()} == {"done"}
        assert results.manifest.seeds >= 3


def test_the_docs_give_the_verdicts_and_numbers_of_the_published_results(folder):
    verdicts = folder.verdicts(list(hosseini.SPACES), "laptop")
    assert {int(re.match(r"H(\d+)", v.id)[1]) for v in verdicts} == set(range(1, 18))
    assert "not run" not in tally(verdicts)
    page = (ROOT / "docs" / "hosseini.md").read_text()
    for verdict in verdicts:
        (row,) = re.findall(rf"^\| {verdict.id} \| \**{verdict.word}\b.*", page, re.MULTILINE)
        assert [line.ours for line in lines(verdict) if line.ours not in row] == []
    for text in (page, (ROOT / "README.md").read_text()):
        assert tally(verdicts) in " ".join(text.split())


def test_every_figure_and_table_of_the_paper_rebuilds(folder):
    names = set()
    for results in folder.studies(list(hosseini.SPACES), "laptop"):
        for exhibit in hosseini.SPACES[results.manifest.space].exhibits(results):
            names.add(exhibit.name)
            shown = exhibit.chart.to_json() if isinstance(exhibit, Figure) else str(exhibit.texts)
            assert "no results" not in shown
            assert "not run" not in shown
    assert names >= {*(f"figure{number}" for number in range(1, 9)), "table1", "table2"}
