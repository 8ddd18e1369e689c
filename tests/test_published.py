"""docs/results, and what the docs say of it."""

import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import analysis
from analysis.exhibits import Plot
from analysis.papers import bundled_papers
from analysis.scoreboard import tally
from analysis.sections import make_section
from docs.published import RESULTS, exhibits, folder, verdicts
from spaces.claims import paper_values
from study.claims.judging import judge
from study.claims.reader import Reader

ROOT = Path(__file__).parents[1]
PAPERS = {paper: bundled_papers()[paper].spaces for paper in ("hosseini", "qiu")}
PUBLISHED = {paper: list(spaces) for paper, spaces in PAPERS.items()}
PUBLISHED["hosseini"] += ["batch_norm_longer", "negatives_count_full"]
PUBLISHED["qiu"] += ["matched_cues"]
PUBLISHED["hermann"] = ["augmentation"]
PUBLISHED["shortcuts"] = ["shortcuts", "colored_mnist"]


def test_it_holds_no_weights():
    files = [*RESULTS.glob("trials/**/*.*"), *RESULTS.glob("studies/**/*.*")]
    assert {path.suffix for path in files} == {".json", ".parquet", ".folds"}


def test_a_record_lists_no_attachment_that_was_left_out():
    """A listed file that is absent would be called damaged. Weights may always be freed."""
    for path in RESULTS.glob("trials/**/*.json"):
        listed = {*json.loads(path.read_text())["checksums"]} - {"pt"}
        assert all(path.with_suffix(f".{suffix}").exists() for suffix in listed), path


@pytest.mark.parametrize("study", ["shortcuts", "shape_tests"])
def test_a_study_whose_pictures_were_left_out_is_drawn_without_a_fault(study):
    section = make_section(folder().study(study, None), folder().find)
    assert section.findings and not section.faults


@pytest.mark.parametrize("paper", PUBLISHED)
def test_a_papers_results_are_small_and_whole(paper):
    sizes = {}
    for results in folder().studies(PUBLISHED[paper], "laptop"):
        cells, standings = results.manifest.cells, results.standings
        trials = [key for cell in cells for part in (cell, *cell.stages) for key in part.trials]
        assert {standings[key].name for key in trials} == {"done"}
        assert results.manifest.seeds >= 3
        sizes |= {
            p: size
            for p, size in results.catalog.files.sizes("trials").items()
            if p.split("/")[1] in standings
        }
    assert 0 < sum(sizes.values()) < 10**7


@pytest.mark.parametrize("paper", PAPERS)
def test_the_readme_gives_the_tally_of_the_published_results(paper):
    assert tally(verdicts(paper)) in (ROOT / "README.md").read_text()


@pytest.mark.parametrize(
    ("paper", "claims", "not_run", "figures", "tables"),
    [
        ("hosseini", 17, [], range(1, 9), (1, 2)),
        ("qiu", 10, ["Q7-stylized"], range(1, 4), range(4, 8)),
    ],
)
def test_every_claim_figure_and_table_rebuilds(paper, claims, not_run, figures, tables):
    assert {int(re.search(r"\d+", v.id)[0]) for v in verdicts(paper)} == set(range(1, claims + 1))
    assert [verdict.id for verdict in verdicts(paper) if verdict.word == "not run"] == not_run
    found = [exhibit for study in PUBLISHED[paper] for exhibit in exhibits(study).values()]
    for exhibit in found:
        shown = exhibit.json if isinstance(exhibit, Plot) else str(exhibit.texts)
        assert "no results" not in shown
        assert "not run" not in shown
    numbered = {*(f"figure{n}" for n in figures), *(f"table{n}" for n in tables)}
    assert {exhibit.name for exhibit in found} >= numbered


@pytest.mark.parametrize("paper", PAPERS)
def test_each_figure_that_cites_the_paper_finds_its_values(paper):
    drawn = {
        figure: exhibits(results.manifest.study).get(name)
        for results in folder().studies(list(PAPERS[paper]), "laptop")
        for name, figure in results.manifest.figures.items()
    }
    for name, declared in bundled_papers()[paper].figures.items():
        if "'paper':" in str(declared):
            exhibit = drawn[f"{paper}/{name}"]
            is_plot = isinstance(exhibit, Plot)
            assert "The paper" in exhibit.frame["series"] if is_plot else ")" in str(exhibit.texts)


@pytest.mark.parametrize(
    ("study", "name"),
    [
        *[("batch_norm", "figure4"), ("negatives_count", "figure7"), ("init_source", "figure8-kl")],
        *[("single_cue", "figure1"), ("robust_methods", "gate"), ("suppression", "suppression")],
        *[("suppression", "observers"), ("suppression", "shape-bias")],
    ],
)
def test_each_kind_of_chart_is_valid_vega_lite(study, name):
    assert exhibits(study)[name].chart.to_dict(validate=True)["title"]["text"]


def test_a_figure_of_many_models_does_not_list_them_again_under_its_title():
    subtitle = exhibits("shape_tests")["observers"].spec["title"]["subtitle"]
    assert len(subtitle) <= 5 and "resnet18" not in str(subtitle) and "JPEG copies" in subtitle[0]


def test_only_a_study_without_versions_is_said_to_span_versions_of_the_code():
    (results,) = folder().studies(["batch_norm"], "laptop")

    def spans(manifest):
        reader = Reader(manifest, results.states)
        judged = (judge(claim, reader, {}.get) for claim in manifest.claims)
        return any(reason.code == "spans_versions" for v in judged for reason in v.reasons)

    assert spans(results.manifest)
    assert not spans(replace(results.manifest, versions=["today"]))


def test_the_cue_conflict_result_is_the_known_one():
    table = exhibits("cue_conflict")["shape-bias-table"]
    rows = {name: numbers for name, *numbers in table.frame.rows()}
    assert rows["People"][:2] == [9236, 398]
    assert round(rows["People"][2], 3) == paper_values("geirhos")["shape_bias"]["People"]
    assert round(rows["resnet50.a1_in1k"][2], 3) == 0.213


def test_the_shape_tests_give_the_known_values():
    table = analysis.load("shape_tests", RESULTS).filter(model="timm/resnet50.a1_in1k")
    run = {metric: round(value, 3) for metric, value in table["metric", "value"].rows()}
    assert [round(160 * run[f"{test}_accuracy"]) for test in ("edge", "silhouette")] == [36, 89]
    assert run["edge_accuracy/error_consistency"] == 0.060
    assert run["silhouette_accuracy/error_consistency"] == 0.394
    assert (run["shape_bias"], run["embedding_shape_bias"]) == (0.213, 0.540)
    known, *_ = analysis.load_attachments("shape_tests", "observers", RESULTS).values()
    for observer, experiment, right, consistency in [
        ("People", "edge", 1394 / 1600, 0.318),
        ("People", "silhouette", 1205 / 1600, 0.476),
        ("resnet50", "edge", 22 / 160, 0.036),
        ("resnet50", "silhouette", 87 / 160, 0.428),
    ]:
        values = known.filter(observer=observer, experiment=experiment)["value"]
        assert values.to_list() == pytest.approx([right, consistency], abs=5e-4)
