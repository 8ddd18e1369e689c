import shutil

import polars as pl
import pytest

import analysis
from study import Mistake
from tests.trainables.data.test_data import site  # noqa: F401
from tests.trainables.data.test_folders import picture
from tests.trainables.shapes.test_cue_conflict import HEADER
from trainables.data import stimuli

COLOURS = {"cat": (250, 0, 0), "dog": (0, 250, 0)}
SHAPES = ["cat1", "cat2", "cat3", "dog1", "dog2", "dog3"]
MODELS = """
import torch
from torch import nn
from trainables.data.stimuli import IMAGENET_CLASSES

def features():
    return nn.Sequential(nn.Conv2d(3, 3, 1), nn.AdaptiveAvgPool2d(2), nn.Flatten())

def by_colour():
    last = nn.Linear(3, 1000).requires_grad_(False)
    last.weight[:], last.bias[:] = 0, 0
    last.weight[IMAGENET_CLASSES["cat"], 0] = last.weight[IMAGENET_CLASSES["dog"], 1] = 1
    last.bias[[281, 153]] = 1
    return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), last)

def always_cat():
    network = by_colour()
    network[-1].bias[IMAGENET_CLASSES["cat"]] += 100
    return network
"""


def lay_out(root):
    """As the authors do. A conflict has its texture's colour, and any other its shape's."""
    conflict, edge, silhouette = stimuli.EXPERIMENTS.values()
    for shape in SHAPES:
        category, other = shape[:3], "dog" if shape.startswith("cat") else "cat"
        picture(root / edge.stimuli / category / f"{shape}.png", COLOURS[category])
        picture(root / silhouette.stimuli / category / f"{shape}.png", 0)
        for texture in (f"{other}1", f"{other}2"):
            picture(root / conflict.stimuli / category / f"{shape}-{texture}.png", COLOURS[other])
    (root / edge.answers).mkdir(parents=True)
    for who, answers in {"subject-01": "cat cat dog dog dog dog", "alexnet": "cat " * 6}.items():
        rows = zip(answers.split(), SHAPES, strict=True)
        text = "".join(f"s,1,1,0.5,{answer},x,0,0001_x_{name}.png\n" for answer, name in rows)
        (root / edge.answers / f"edge_{who}_session_1.csv").write_text(HEADER + text)


def scores(lab, study, factor, level):
    rows = analysis.load(study, lab.results).filter(pl.col(factor).str.contains(level), "selected")
    return dict(rows.select("metric", "value").rows())


def test_models_whose_answers_are_known_from_the_download_to_the_figures(lab, site, monkeypatch):  # noqa: F811
    lay_out(lab.folder / "made" / stimuli.UNPACKED)
    shutil.make_archive(site.folder / "archive" / stimuli.COMMIT, "zip", lab.folder / "made")
    monkeypatch.setattr(stimuli, "REPOSITORY", site.url.rstrip("/"))
    lab.write("m.py", MODELS)
    for name, colour in {"tabby": COLOURS["cat"], "Maltese dog": COLOURS["dog"]}.items():
        for number in range(3):
            picture(lab.folder / "pets" / name / f"{number}.png", colour)
    models = [f"{lab.folder}/m.py:{name}" for name in ("by_colour", "always_cat", "features")]
    flags = {"set": {"model": ",".join(models), "images": str(lab.folder / "pets")}}
    with pytest.raises(Mistake, match="is not the authors' archive"):
        lab.run("shape_tests", **flags)
    assert not (lab.folder / "data" / stimuli.UNPACKED).exists()
    monkeypatch.setattr(
        stimuli, "CONTENT", stimuli.content_of(lab.folder / "made" / stimuli.UNPACKED)
    )
    said = " ".join(lab.run("shape_tests", **flags).split())
    assert "needs ImageNet's 1,000 outputs, and the model has no classifier" in said

    colour = scores(lab, "shape_tests", "model", "by_colour")
    assert [colour[f"shape_bias{part}"] for part in ("", "/usable", "/high")] == [0, 12, 0]
    assert (colour["edge_accuracy"], colour["embedding_shape_bias"]) == (1, 0)
    assert (colour["kept/accuracy"], colour["kept/shape"], colour["kept/texture"]) == (1, 1, 1)
    assert colour["kept/colour"] < 0.7
    cat = scores(lab, "shape_tests", "model", "always_cat")
    assert cat["edge_accuracy/low"] < cat["edge_accuracy"] == 0.5 < cat["edge_accuracy/high"]
    assert cat["edge_accuracy/error_consistency"] == pytest.approx((2 / 6 - 0.5) / 0.5)
    without = scores(lab, "shape_tests", "model", "features")
    assert "embedding_shape_bias" in without
    assert "shape_bias" not in without

    tables = analysis.tables("shape_tests", lab.results)
    assert tables["differences"]["Edges right"][0].startswith("\N{MINUS SIGN}50.0 [")
    wrong = tables["wrong"].filter(pl.col("Model").str.contains("always_cat"), Test="edge")
    assert wrong["Stimulus"].to_list() == SHAPES[3:]
    assert "Not drawn" not in lab.command("analysis.report")
    folder = lab.results / "report/shape_tests/laptop"
    assert {"shape-bias", "neighbours", "suppression"} < {
        path.stem for path in folder.glob("*.png")
    }
    edges = pl.read_csv(folder / "observers.csv").filter(panel="Edges right (%)", series="People")
    assert edges["value"].to_list() == pytest.approx([100 * 5 / 6])
    assert "alexnet (Geirhos et al. 2019)" in (folder / "observers.svg").read_text()
    written = [*folder.glob("*.*"), *lab.results.glob("studies/*/*/*")]
    assert [path.name for path in written if bytes(lab.folder) in path.read_bytes()] == []


TRAINED = """
from trainables import *

pets = Part(OwnImages(HERE / "pets", side=16))
evaluations = {"accuracy": Accuracy(View(pets), keep_predictions=True)}
training = Training((pets,), SmallResNet(), epochs=1, batch_size=4, learning_rate=1e-9)
space = Space(train, training, grid(momentum=[0.5]), seeds=1, evaluations=evaluations)
"""


def test_tests_are_added_to_trained_models_and_errors_name_their_files(lab):
    lay_out(lab.folder / "data")
    for split in ("train", "test"):
        for name in COLOURS:
            for number in range(10):
                picture(lab.folder / "pets" / split / name / f"{split}-{name}{number}.png")
    lab.write("a.py", TRAINED)
    lab.run("a.py")
    weights = {path: path.stat().st_mtime_ns for path in lab.results.glob("trials/*/*.pt")}
    lab.edit("a.py", "True)}", "True), **shape_evaluations(View(pets))}")
    assert "the model has 2 outputs" in " ".join(lab.run("a.py").split())
    assert weights == {path: path.stat().st_mtime_ns for path in lab.results.glob("trials/*/*.pt")}
    found = dict(lab.table("a").filter("selected").select("metric", "value").rows())
    assert len(weights) == 1
    assert found["kept/accuracy"] == pytest.approx(found["accuracy"])
    assert found["embedding_shape_bias"] == found["untrained_embedding_shape_bias"] == 0

    lab.command("analysis.report")
    folder = lab.results / "report/a/demo"
    confusion = pl.read_csv(folder / "confusion1-accuracy.csv")
    right = confusion.filter(pl.col("label") == pl.col("predicted"))["pictures"].sum()
    assert right / 20 == pytest.approx(found["accuracy"])
    errors = pl.read_csv(folder / "mistakes1-accuracy.csv")
    assert errors["confidence"].is_sorted(descending=True)
    for error in errors.to_dicts():
        assert f"test-{error['label']}" in error["file"]
        assert {error["label"], error["predicted"]} == {"cat", "dog"}
