"""Planted cues, and the way from them to the report."""

import itertools
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import analysis
from study import Mistake, Trial
from tests.trainables.small import DIGITS, trained
from trainables import (
    Canny,
    CornerPatch,
    Cue,
    CueReliance,
    OwnImages,
    Part,
    Planted,
    Softmax,
    Tint,
    Training,
    load_images,
)
from trainables.data import loading
from trainables.data.planted import _cue_values
from trainables.models.network import network_of


def lay_out_waterbirds(top):
    """Dark and light birds, mostly on their own ground in training."""
    rows = ["img_id,img_filename,y,split,place"]
    for number in range(120):
        label, split = number % 2, max(0, number // 30 - 1)
        place = label ^ (number // 2 % (5 if split == 0 else 2) == 0)
        path = top / f"00{number % 4}.Species" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (12, 12), (200 * label, 2 * number, 200 * place)).save(path)
        rows.append(f"{number},{path.relative_to(top)},{label},{split},{place:d}")
    (top / "metadata.csv").write_text("\n".join(rows))


def prepared(*sources):
    return {source: source.prepare(Path()) for source in sources}


@pytest.mark.parametrize("seed", range(15))
def test_each_class_agrees_by_the_strength_and_a_higher_one_only_adds(seed):
    random = np.random.default_rng(seed)
    classes = int(random.integers(2, 8))
    labels, strengths = random.integers(classes, size=300), sorted([0, 1, *random.random(2)])
    each = [_cue_values(labels.tobytes(), "train", classes, strength) for strength in strengths]
    test = _cue_values(labels.tobytes(), "test", classes, strengths[1])
    assert np.ptp(np.bincount(test)) <= 1
    for label in range(classes):
        assert np.ptp(np.bincount(test[labels == label], minlength=classes)) <= 1
        for strength, values in zip(strengths, each, strict=True):
            counts = np.bincount(values[labels == label], minlength=classes)
            assert counts[label] == round(strength * counts.sum())
            assert np.ptp(np.delete(counts, label)) <= 1
    for weaker, stronger in itertools.pairwise(each):
        assert ((weaker == stronger) | (stronger == labels)).all()


@pytest.mark.parametrize("resident_bytes", [0, 2**30])
def test_the_cue_is_drawn_on_the_sources_own_pictures(monkeypatch, resident_bytes):
    monkeypatch.setattr(loading, "RESIDENT_BYTES", resident_bytes)
    sources = DIGITS, Planted(DIGITS, Tint(1), 0.5), Planted(DIGITS, CornerPatch(), 0.5)
    trial = Trial(2, data=prepared(*sources))
    sets = [load_images([Part(source, 200)], "validation", trial) for source in sources]
    plain, tinted, patched = (next(images.batches(40))[0] for images in sets)
    for value, colour in {0: [1, 0, 0], 5: [0, 1, 1]}.items():
        chosen, colour = sets[1].attributes["cue"] == value, torch.tensor(colour).view(3, 1, 1)
        assert chosen.any()
        assert tinted[chosen].equal(plain[chosen] * colour)
        expected = plain[chosen].repeat(1, 3, 1, 1)
        expected[:, :, :4, :4] = colour
        assert patched[chosen].equal(expected)


def test_kept_operations_tell_cues_and_strengths_apart():
    sources = [Planted(DIGITS, CornerPatch(s), p) for s, p in [(0.5, 0), (0.5, 1), (0.2, 1)]]
    trial = Trial(data=prepared(*sources))
    for source in sources:
        planted, edges = (
            load_images([Part(source, 10, operations=steps)], "train", trial).images
            for steps in ([], [Canny()])
        )
        assert edges.equal(Canny()(planted.permute(0, 3, 1, 2)).permute(0, 2, 3, 1))


@pytest.mark.parametrize("shift", [0, 3])
def test_reliance_is_numpys(shift):
    part = Part(source := Planted(DIGITS, Tint(), 0.9), 400, label_shift=shift)
    data, config = prepared(source, DIGITS), Training((part,), Softmax(), 2, learning_rate=0.02)
    trial = Trial(data=data, start=trained(config, data).weights)
    tinted, plain = (
        load_images([replace(part, source=s)], "test", trial) for s in (source, DIGITS)
    )
    answers, on_plain = (
        network_of(config, trial)(next(images.batches(400))[0].expand(-1, 3, -1, -1))
        .argmax(1)
        .numpy()
        for images in (tinted, plain)
    )
    labels, cued = tinted.labels.numpy(), (tinted.attributes["cue"] + shift) % 10
    found = CueReliance(part)(config, trial)
    assert found == pytest.approx(
        {
            "agreeing": (answers == labels)[cued == labels].mean(),
            "conflicting": (answers == labels)[cued != labels].mean(),
            "removed": (on_plain == labels).mean(),
            "follows_cue": (answers == cued)[cued != labels].mean(),
        }
    )
    assert found["agreeing"] > found["removed"] > found["conflicting"]
    assert all(value.without.std() > 0 for name, value in found.items() if name != "agreeing")


def test_the_value_of_a_class_that_is_not_trained_is_no_conflict():
    part = Part(source := Planted(DIGITS, CornerPatch(1), 1), classes=(0, 3))
    data, config = prepared(source), Training((part,), Softmax(), 2, learning_rate=0.001)
    found = CueReliance(part)(config, Trial(data=data, start=trained(config, data).weights))
    assert (found["agreeing"], found["conflicting"], found["follows_cue"]) == (1, 0, 1)


def test_the_plan_counts_the_pictures_that_agree(tmp_path):
    lay_out_waterbirds(tmp_path)
    birds = OwnImages(tmp_path, label_column="y", side=8)
    for strength, agreeing in {0.9: 54, 0.99: 60}.items():
        summary = Planted(birds, Tint(), strength).prepare(Path()).summary
        assert f"in {agreeing} of 60 train images" in summary


@dataclass(frozen=True)
class Floats(Cue):
    def __call__(self, images, value, values):
        return images / 2


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Planted(DIGITS, Tint(), 90), "from 0 to 1"),
        (lambda: Planted(DIGITS, Tint, 1), "a Cue, such as"),
        (lambda: Planted(Part(DIGITS), Tint(), 1), "a source"),
        (lambda: CornerPatch(4), "at most 1"),
        (lambda: prepared(Planted(DIGITS, Floats(), 1)), "Floats must return a uint8"),
        (lambda: prepared(Planted(Planted(DIGITS, Tint(), 1), Tint(), 1)), "already has"),
        (lambda: CueReliance(Part(DIGITS)).check({}), "a part of Planted"),
        (
            lambda: CueReliance(Part(s := Planted(DIGITS, Tint(), 1), 1)).check(prepared(s)),
            "Of the 1 in",
        ),
    ],
)
def test_a_mistake_is_named(make, message):
    with pytest.raises(Mistake, match=re.escape(message)):
        make()


STRIPED = """
from trainables import *

@dataclass(frozen=True)
class Stripe(Cue):
    def __call__(self, images, value, values):
        images[:, :, value] = 255
        return images

def config(levels, scale):
    return Training((part(levels),), Softmax(), epochs=1)

def part(levels):
    source = OwnImages(HERE / "birds", label_column="y", attributes=["place"], side=8)
    return Part(Planted(source, Stripe(), levels["strength"]))

def evaluations(levels, scale):
    return {"test": ByGroup(View(part(levels)), ("label", "place", "cue"))}

space = Space(train, config, grid(strength=[0.5, 1]), 2, evaluations=evaluations)
"""


def test_a_users_cue_reaches_the_report_and_an_edit_of_it_or_of_an_attribute_is_noticed(lab):
    lay_out_waterbirds(lab.folder / "birds")
    lab.write("striped.py", STRIPED)
    lab.run("striped.py")
    table = analysis.tables("striped", lab.results)["groups1-test"]
    assert (len(table), table["Pictures"].cast(int).sum()) == (8, 30)
    means = [value for *_, value in lab.selected("striped", "test/mean", "strength")]
    shown = [float(cell.split()[0]) for cell in table["strength=0.5"]]
    assert np.mean(shown) == pytest.approx(50 * sum(means[:2]), abs=0.05)
    assert "groups1-test-samples" in analysis.figures("striped", lab.results)
    assert "4 done, 0 to run" in lab.launch("striped.py", "--dry-run")
    lab.write(
        "unlike.py", STRIPED.replace('["strength"]))', '["strength"]), share=levels["strength"])')
    )
    assert re.search(
        "in 8 groups.* not compared on the same test",
        lab.launch("unlike.py", "--dry-run"),
        re.DOTALL,
    )
    lab.edit("striped.py", "= 255", "= 0")
    assert "0 done" in lab.launch("striped.py", "--dry-run")
    lab.edit("striped.py", "] = 0", "] = 255")
    lab.edit("birds/metadata.csv", "/0.jpg,0,0,1", "/0.jpg,0,0,0")
    assert "0 done" in lab.launch("striped.py", "--dry-run")
