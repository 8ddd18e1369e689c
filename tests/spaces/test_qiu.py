import itertools
import statistics

import pytest
from safetensors.torch import save_file

import analysis
from analysis.folder import Folder
from analysis.papers import bundled_papers
from analysis.sections import make_section
from analysis.writing.files import write_exhibits
from study import Mistake
from tests.trainables.data.test_folders import lay_out, picture
from trainables import Architecture, Conditions, Corruption
from trainables.data.cifar_jpeg import CLASSES
from trainables.data.domains import DOMAINS, PACS_DOMAINS
from trainables.operations.severities import CORRUPTIONS

SPACES = bundled_papers()["qiu"].spaces
QUICK = {"scale": "laptop", "seeds": 1, "set": {"epochs": 1}}
pytestmark = pytest.mark.usefixtures("code_unfollowed")


def findings(lab, study):
    (results,) = Folder(lab.results).studies([study], None)
    found = make_section(results).findings
    write_exhibits(found, lab.folder / study)
    return {exhibit.name: exhibit for exhibit in found}


def test_every_scale_plans_without_data_and_common_cells_are_shared(lab):
    for scale in ("demo", "laptop", "paper"):
        plans = {
            name: lab.plan(name, scale=scale, dry_run=True)
            for name, space in SPACES.items()
            if scale in space.get("scales", [scale])
        }
        for name, plan in plans.items():
            assert {claim.id for claim in plan.manifest.claims} == set(SPACES[name]["claims"])
        vanilla = plans["biased_training"].manifest.cells[0].trials[0]
        assert vanilla in plans["texture_bias"].graph.keys() & plans["robust_methods"].graph
    assert not (lab.folder / "data").exists()


def test_from_folders_to_the_figures_on_cues(lab):
    lay_out(lab.folder / "data" / "imagenet-64px")
    lab.run("single_cue", only={"classes": "animals", "cue": "Selfinfo"}, **QUICK)
    lab.run("texture_bias", only={"architecture": "ResNet", "classes": "all"}, **QUICK)
    assert list(findings(lab, "single_cue")) == ["figure1", "figure2", "cues", "table4"]
    assert "chainlink fence" in (lab.folder / "single_cue/figure1.svg").read_text()
    assert (lab.folder / "single_cue/figure2.svg").read_text().count("<image") == 4 * 6
    assert list(findings(lab, "texture_bias")) == ["figure3", "table6"]
    assert "generated corruptions" in (lab.folder / "texture_bias/table6.md").read_text()


def test_a_dry_run_counts_and_times_only_the_cells_that_would_run(lab):
    lay_out(lab.folder / "data" / "imagenet-64px")
    only = {"method": "Stylized,reference"}
    said = lab.run("robust_methods", only=only, dry_run=True, **QUICK)
    assert "they need stylized-imagenet-64px" in said
    assert " 1 to run" in said
    assert "of disk" in said


def test_stylized_runs_only_with_its_folder_and_mce_is_normalised_per_corruption(lab, monkeypatch):
    monkeypatch.setattr(Conditions, "each", list(map(Corruption, CORRUPTIONS)))  # One severity.
    lay_out(lab.folder / "data" / "imagenet-64px")
    only = {"method": "Stylized,reference"}
    assert "they need stylized-imagenet-64px" in lab.run("robust_methods", only=only, **QUICK)
    lay_out(lab.folder / "data" / "stylized-imagenet-64px", [("train", 1)])
    lab.run("robust_methods", only=only, **QUICK)
    lab.run("robust_methods", only={"method": "STAR", "base": "vanilla"}, **QUICK)

    rows = analysis.load("robust_methods", lab.results).filter("selected")
    errors = {(method, metric): v for method, metric, v in rows["method", "metric", "value"].rows()}
    mce = statistics.fmean(
        errors["Stylized", metric] / errors["reference", metric]
        for metric in (f"corrupted/{kind}_error" for kind in CORRUPTIONS)
    )
    found = findings(lab, "robust_methods")
    assert found["table5"].frame.filter(Method="Stylized")["mCE"][0] == f"{100 * mce:.1f} (63.0)"
    assert {"table5-heat", "table7", "gate", "attacks"} < found.keys()


def test_domain_shift_needs_its_folders_and_scores_the_other_domains(lab):
    with pytest.raises(Mistake, match="Office-Home Art: it needs a manual download"):
        lab.run("domain_shift", **QUICK)
    data = lab.folder / "data"
    for domain in DOMAINS:
        for number in range(6):
            name = f"{'Mug' if number % 2 else 'Bed'}/{number}.jpg"
            picture(data / "OfficeHomeDataset_10072016" / domain / name, size=(50, 90))
    (weights := data / "timm" / "resnet18.a1_in1k").mkdir(parents=True)
    state = Architecture("timm/resnet18").build((3, 64, 64), 1000).inner.state_dict()
    save_file(state, weights / "model.safetensors")
    lab.run("domain_shift", only={"data": "Office-Home Real World", "method": "vanilla"}, **QUICK)
    metrics = analysis.load("domain_shift", lab.results)["metric"].to_list()
    assert metrics[-4:] == [f"shifted/{name}" for name in ("Art", "Clipart", "Product", "mean")]
    assert list(findings(lab, "domain_shift")) == ["shift"]
    notes = dict(analysis.verdicts("domain_shift", lab.results).select("id", "note").rows())
    assert "they need cifar10-shifted" in notes["Q10-dataset"]

    for domain, number in itertools.product(PACS_DOMAINS, range(12)):
        picture(data / "pacs-64px" / domain / "ab"[number % 2] / f"{number}.jpg")
    only = {"data": "pacs-64px sketch", "method": "vanilla"}
    lab.run("domain_shift", only=only, stand_in=["pacs-64px"], name="style", **QUICK)
    assert "shifted/cartoon" in analysis.load("style", lab.results)["metric"]
    assert list(findings(lab, "style")) == ["shift"]
    claims = dict(analysis.verdicts("style", lab.results).select("id", "claim").rows())
    assert claims["Q10-style"].endswith("style, on pacs-64px")

    for split, name, number in itertools.product(["train", "test"], CLASSES, range(2)):
        picture(data / "cifar10-jpeg" / split / name / f"{name}{number}.jpg", size=(32, 32))
    picture(data / "cifar10-shifted" / "truck" / "a.png")
    cell = {
        "stand_in": ("cifar10-jpeg",),
        "scale": "paper",
        "only": {"data": "cifar10-jpeg", "method": "Mixup"},
    }
    lab.run("domain_shift", **cell, seeds=1, set={"epochs": 1})
    assert "shifted/pictures" in analysis.load("domain_shift", lab.results, "paper")["metric"]

    picture(data / "webcam" / "cat" / "a.png")
    given = {"shifted": "webcam", "all_methods": "false"}
    manifest = lab.plan(
        "domain_shift", scale="paper", stand_in=cell["stand_in"], set=given
    ).manifest
    assert {cell.levels["method"] for cell in manifest.cells} == {"vanilla", "AugMix", "STAR"}
    assert manifest.claims[-1].text.endswith("from cifar10-jpeg to webcam")


@pytest.mark.parametrize(
    ("name", "claims"),
    [
        ("matched_cues", ["Q6-matched"]),
        ("star_features", ["Q7-features", "Q8-features"]),
        ("batch_norm_longer", ["H5-longer"]),
        ("negatives_count_full", ["H12-full", "H12-ten"]),
    ],
)
def test_a_follow_up_plans_its_claims(lab, name, claims):
    plan = lab.plan(name, scale="laptop", dry_run=True)
    assert [claim.id for claim in plan.manifest.claims] == claims
