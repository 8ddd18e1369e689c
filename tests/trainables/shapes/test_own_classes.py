"""A network that is trained here: followed, evaluated, taken away and named again."""

from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import pytest
import timm
import torch
from PIL import Image

import analysis
from study import Mistake, Trial, load_weights
from tests.trainables.data.test_folders import picture
from tests.trainables.models.dual import save_dual
from tests.trainables.shapes.test_battery import COLOURS, lay_out, scores
from tests.trainables.small import DIGITS, SMALL, TEST, trained
from tests.workspace import Workspace
from trainables import SVGG, MeanAccuracy, export_model, load_model
from trainables.data import stimuli
from trainables.models.network import scoring_batch

TUNED = """
from trainables import *

pets, categories = Part(OwnImages(HERE / "pets", side=32)), {"tabby": "cat", "beagle": "dog"}
follow = {"bias": ShapeBias(categories=categories), "near": EmbeddingShapeBias()}
model = Architecture("timm/test_resnet")
training = Training((pets,), model, epochs=3, batch_size=4, learning_rate=0.02, follow=follow)
figures = {"curve": Figure("Shape bias", {"Ours": Score("bias")}, kind="curves")}
tests = shape_evaluations(categories=categories)
space = Space(train, training, grid(momentum=[0.5]), seeds=1, evaluations=tests, figures=figures)
"""
METRICS = ["shape_bias", "shape_bias/high", "edge_accuracy", "embedding_shape_bias"]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("tuned")) as lab:
        lay_out(lab.folder / "data")
        conflicts = lab.folder / "data" / stimuli.EXPERIMENTS["cue-conflict"].stimuli
        picture(conflicts / "cat" / "cat1-clock1.png")
        # Coarse patterns, so that the nearest neighbour depends on the size.
        generator = torch.Generator().manual_seed(0)
        for path in sorted(conflicts.glob("*/*.png")):
            pattern = torch.randint(256, (28, 28, 3), generator=generator).byte().numpy()
            plain = Image.open(path).convert("RGB").resize((224, 224))
            Image.blend(plain, Image.fromarray(pattern).resize((224, 224)), 0.6).save(path)
        for name, colour in zip(("tabby", "beagle"), COLOURS.values(), strict=True):
            for number in range(10):
                picture(lab.folder / "pets/train" / name / f"{number}.png", (*colour[:2], number))
        lab.write("a.py", TUNED)
        yield lab, lab.run("a.py"), lab.table("a")["trial"][0]


def test_one_network_scores_the_same_followed_evaluated_and_named(tuned):
    lab, said, trial = tuned
    assert "12 cue-conflict stimuli of cat, dog" in " ".join(said.split())
    last = dict(lab.table("a").filter("selected").select("metric", "value").rows())
    assert (last["bias"], last["near"]) == (last["shape_bias"], last["embedding_shape_bias"])
    assert last["shape_bias/usable"] == 12
    curve = analysis.figures("a", lab.results)["curve"].to_json()
    assert '"epoch": 3' in curve
    assert lab.table("a").filter(metric="bias")["epoch"].to_list() == [1, 2, 3]

    torch.save(load_weights(trial, lab.results), lab.folder / "kept.pt")
    torch.save(export_model(trial, lab.results), lab.folder / "plain.pt")
    models = ",".join(f"timm/test_resnet@{lab.folder}/{name}.pt" for name in ("kept", "plain"))
    said = lab.run("shape_tests", set={"model": models, "categories": "tabby:cat,0:dog"})
    assert said.count("2 outputs; 32 px") == 2
    for name in ("kept", "plain"):
        named = scores(lab, "shape_tests", "model", name)
        assert [named[metric] for metric in METRICS] == [last[metric] for metric in METRICS]
    given = {"model": models, "side": "40", "mean": "0", "std": "1,1,0.5"}
    said = " ".join(lab.run("shape_tests", set=given, dry_run=True).split())
    assert "40 px, mean 0 0 0, deviation 1 1 0.5" in said


def test_an_exported_network_gives_the_same_logits_in_its_librarys_class(tuned):
    lab, _, trial = tuned
    taken, pixels = export_model(trial, lab.results), torch.rand(4, 3, 32, 32)
    assert (taken["classes"], taken["input_size"]) == (["beagle", "tabby"], (3, 32, 32))
    network = timm.create_model("test_resnet", num_classes=len(taken["classes"])).eval()
    network.load_state_dict(taken["state_dict"])
    mean, std = (torch.tensor(taken[name])[:, None, None] for name in ("mean", "std"))
    torch.testing.assert_close(
        network((pixels - mean) / std), load_model(trial, lab.results)(pixels)
    )


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"tabby": "cat"', '"taby": "cat"', "no class 'taby'.*beagle, tabby"),
        ('"dog"}', '"dogs"}', "Did you mean 'dog'"),
        ('"dog"}', '"cat"}', "two categories or more"),
        ('"dog"}', '"oven"}', "No cue-conflict stimulus is made of"),
        ("ShapeBias(categories=categories)", "ShapeBias()", "'bias' cannot be followed"),
        ("seeds=1", "selection=Selection(maximize='bias/shape_share')", "test"),
    ],
)
def test_mistakes_show_in_the_plan(tuned, old, new, said):
    lab = tuned[0]
    lab.write("b.py", TUNED.replace(old, new))
    with pytest.raises(Mistake, match=said):
        lab.plan("b.py")


def test_a_model_like_clip_takes_every_test_that_needs_no_labels(lab):
    lay_out(lab.folder / "data")
    save_dual(lab.folder / "dual", "Siglip")
    given = {"model": f"hf/{lab.folder}/dual", "categories": "cat:cat,dog:dog"}
    assert "Left out" not in lab.run("shape_tests", set=given)
    found = scores(lab, "shape_tests", "model", "dual")
    assert found["shape_bias/usable"] == 12
    assert {"edge_accuracy", "silhouette_accuracy", "untrained_embedding_shape_bias"} < {*found}


def drawing(config, trial):
    trial.attach("draws", {"value": [draw := torch.rand(()).item()]})
    return {"": draw, "outputs": trial.start_weights()["outputs"]}


def test_any_evaluation_is_followed_and_leaves_the_training_as_it_was():
    data, plain = {DIGITS: DIGITS.prepare(None)}, replace(SMALL, model=SVGG(dropout=0.5))
    follow = {"each": MeanAccuracy({"test": TEST}), "draw": drawing}
    output = trained(config := replace(plain, follow=follow), data)
    assert output.weights == trained(plain, data).weights
    after = follow["each"](config, Trial(data=data, start=output.weights))
    assert (output.history[2]["each/mean"], output.history[2]["draw/outputs"]) == (
        after["mean"],
        10,
    )
    draws = pl.read_parquet(output.attachments["draws"]).rows()
    assert draws == [("draw", epoch, output.history[1]["draw"]) for epoch in (1, 2)]


@pytest.mark.parametrize(("gigabytes", "sizes"), [(8, (939, 19)), (80, (1024, 191))])
def test_a_batch_is_sized_for_the_card_and_the_pictures_once_enlarged(
    monkeypatch, gigabytes, sizes
):
    card = SimpleNamespace(total_memory=gigabytes * 10**9)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    images = SimpleNamespace(shape=(3, 32, 32), labels=SimpleNamespace(device=torch.device("cuda")))
    assert (scoring_batch(images), scoring_batch(images, (3, 224, 224))) == sizes
