"""The cue-conflict test of Geirhos et al."""

import math

import pytest
import torch
from safetensors.torch import save_file

import analysis
from study import Mistake
from tests.trainables.data.test_data import site  # noqa: F401
from tests.trainables.data.test_folders import picture
from trainables import Architecture
from trainables.data import stimuli
from trainables.data.answers import read_answers
from trainables.data.stimuli import IMAGENET_CLASSES
from trainables.shapes.measures import Marking, category_shares, decisions

STIMULI = ["cat1-clock2", "cat2-cat1", "dog1-cat3", "dog2-cat1", "knife10-bear1"]
HEADER = "subj,session,trial,rt,object_response,category,condition,imagename\n"
MODEL = "test_resnet.r160_in1k"


def write_answers(path, answers):
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (
        f"s,1,1,0.5,{answer},x,0,0001_s5n_s01_0_x_00_{name}.png\n"
        for name, answer in zip(STIMULI, answers.split(), strict=True)
    )
    path.write_text(HEADER + "".join(rows))
    return path


def test_the_sixteen_categories_hold_207_distinct_classes():
    every = [index for outputs in IMAGENET_CLASSES.values() for index in outputs]
    assert (len(IMAGENET_CLASSES), len(every), len(set(every))) == (16, 207, 207)


def test_a_category_is_chosen_by_its_mean_and_other_classes_have_no_say():
    probabilities = torch.full((1, 1000), 1e-9)
    probabilities[0, IMAGENET_CLASSES["dog"]] = 0.003
    probabilities[0, [0, IMAGENET_CLASSES["dog"][0], 499]] = torch.tensor([0.5, 0.1, 0.01])
    assert stimuli.CATEGORIES[category_shares(probabilities.log()).argmax()] == "knife"


def test_bias_counts_only_conflicts_and_consistency_is_kappa(tmp_path):
    one = read_answers(write_answers(tmp_path / "a.csv", "cat cat cat na knife"))
    other = read_answers(write_answers(tmp_path / "b.csv", "cat cat dog oven bear"))
    assert [Marking(one).scores(each, [])[""][0] for each in ([one], [one, other])] == [
        2 / 3,
        4 / 6,
    ]
    assert decisions([one]) == {("cat", "shape"): 1, ("dog", "texture"): 1, ("knife", "shape"): 1}
    assert math.isnan(Marking(one).scores([{"cat1-clock2": "oven"}], [])[""][0])
    by_chance = 0.6 * 0.6 + 0.4 * 0.4
    assert Marking(one).consistency([(one, other)])[0] == pytest.approx(
        (0.6 - by_chance) / (1 - by_chance)
    )
    with pytest.raises(Mistake, match=r"line 2: .*Did you mean 'cat'"):
        read_answers(write_answers(tmp_path / "c.csv", "cats cat cat cat cat"))


def test_a_model_that_always_says_cat_is_scored_from_the_authors_own_layout(lab, site, monkeypatch):  # noqa: F811
    monkeypatch.setattr(stimuli, "REPOSITORY", f"{site.url}texture-vs-shape")
    flags, data = {"scale": "laptop", "set": {"model": f"{MODEL}"}}, lab.folder / "data"
    state = Architecture(f"timm/{MODEL}").build((3, 224, 224), 1000).inner.state_dict()
    state["fc.bias"][IMAGENET_CLASSES["cat"]] = 1000
    (data / "timm" / MODEL).mkdir(parents=True)
    save_file(state, data / "timm" / MODEL / "model.safetensors")
    with pytest.raises(Mistake, match=r"Clone .*texture-vs-shape"):
        lab.run("cue_conflict", **flags)
    for name in STIMULI:
        folder = data / "texture-vs-shape" / "stimuli" / "style-transfer-preprocessed-512"
        picture(folder / name.partition("-")[0].rstrip("0123456789") / f"{name}.png")
    assert "nothing is compared with people" in lab.run("cue_conflict", **flags)
    assert "shape-bias" in analysis.figures("cue_conflict", lab.results)

    raw = data / "texture-vs-shape" / "raw-data" / "style-transfer-512-nomask-experiment"
    write_answers(raw / "experiment_subject-01_session_1.csv", "cat cat dog dog bear")
    write_answers(raw / "experiment_alexnet_session_1.csv", "clock cat cat cat bear")
    assert "5 stimuli, not 1,280" in lab.run("cue_conflict", **flags)
    found = dict(analysis.load("cue_conflict", lab.results).select("metric", "value").rows())
    assert (found["shape_bias"], found["usable"], found["people_shape_bias"]) == (1 / 3, 3, 3 / 4)
    assert found["error_consistency"] == pytest.approx((0.6 - 0.44) / (1 - 0.44))
    table = analysis.tables("cue_conflict", lab.results)["shape-bias-table"]
    assert [row[:3] for row in table.rows()] == [(MODEL, 1, 2), ("People", 3, 1)]
