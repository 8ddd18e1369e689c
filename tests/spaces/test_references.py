"""Each paper's values stand in one file, and reach claims and figures from there."""

import re
from dataclasses import replace
from pathlib import Path

import pytest

from analysis.charts.bundled import bundled_exhibits
from analysis.exhibits import Plot
from analysis.folder import Folder
from analysis.released import upgraded
from analysis.results import Results
from study.store.files import Files
from study.store.listing import read_manifest

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "docs" / "results"
CITING = [
    *("negative_labels", "batch_norm", "dataset_mix", "negatives_count", "init_source"),
    *("single_cue", "texture_bias", "robust_methods"),
]


def published(name):
    (results,) = Folder(PUBLISHED).studies([name], "laptop")
    return results


def shown(results, references):
    cited = Results(
        replace(results.manifest, references=references), results.catalog, results.table
    )
    named = cited.manifest.figures.items()
    exhibits = [found for figure in named for found in bundled_exhibits(*figure, cited)]
    return [found.spec if isinstance(found, Plot) else found.texts for found in exhibits]


@pytest.mark.parametrize("paper", ["hosseini", "qiu", "geirhos"])
def test_no_source_file_repeats_a_papers_value(paper):
    # Those of three significant digits: a rounder one may be anything.
    values = re.findall(r"0\.([1-9]\d)([1-9])", (ROOT / f"spaces/claims/{paper}.toml").read_text())
    assert values
    spellings = "|".join(rf"0\.{tens}{last}|{tens}\.{last}" for tens, last in values)
    repeats = [
        (str(path.relative_to(ROOT)), found)
        for package in ("study", "trainables", "spaces", "analysis", "benchmarks")
        for path in (ROOT / package).rglob("*.py")
        if path.stem != "colored_mnist"  # It holds another paper's table.
        for found in re.findall(rf"(?<![\d.])({spellings})(?!\d)", path.read_text())
    ]
    assert repeats == []


@pytest.mark.usefixtures("code_unfollowed")
@pytest.mark.parametrize("name", [*CITING, "regularizers", "negative_classes", "biased_training"])
def test_claims_have_the_published_rules_and_values(lab, name):
    stored = read_manifest(Files(PUBLISHED), name, "laptop")
    flags = {"scale": "laptop", "dry_run": True, "stand_in": tuple(stored.stand_ins)}
    planned, results = lab.plan(name, **flags).manifest, published(name)
    assert planned.claims == results.manifest.claims
    assert planned.references == (results.paper.values if name in CITING else {})
    assert (planned.figures, planned.effects) == (stored.figures, stored.effects)
    first = upgraded(replace(stored, figures=None, effects=[], paper=None), results.catalog)
    for field in ("figures", "effects", "paper", "question"):
        assert getattr(planned, field) == getattr(first, field)


def test_a_changed_reference_moves_its_mark():
    references = {"digits": {"sVGG": {"regular": {"negative_accuracy": 0.57}}}}
    (spec,) = shown(published("negatives_count"), references)
    rows = [row for rows in spec["datasets"].values() for row in rows]
    marks = {r["negatives"]: r["value"] for r in rows if r["series"].startswith("The paper")}
    assert marks == {0: 57}


def test_a_manifest_with_no_references_gets_the_papers():
    results = published("negatives_count")
    assert shown(results, {}) == shown(results, results.paper.values) != shown(results, {"mine": 1})
