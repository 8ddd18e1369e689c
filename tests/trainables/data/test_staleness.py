"""What is kept on disk is used again exactly as long as it is right."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
import torch
from PIL import Image

from study import Mistake, Trial
from tests.trainables.data.test_folders import SMALL, WNIDS
from trainables import Canny, CIFAR10Jpeg, NotMNIST, Operation, OwnImages, Part, TexturedShapes
from trainables.data.cifar_jpeg import CLASSES
from trainables.data.loading import load_images

SHADED = """
from trainables import *
from trainables.data.cache import Decoded, Split

import numpy as np
import shades

@dataclass(frozen=True)
class Fill(Operation):
    def __call__(self, images):
        return 0 * images + shades.shade()

class CostlyFill(Fill):
    costly = True

@dataclass(frozen=True)
class CostlyCopy(Operation):
    costly = True

    def __call__(self, images):
        return images

class Filled(Source):
    name = "filled"

    def decode(self, root):
        images = np.full((20, 1, 4, 4), shades.shade(), np.uint8)
        return Decoded(dict.fromkeys(["train", "test"], Split(images, np.arange(20) % 2)))

class Shade(Probe):
    def measure(self, scorer):
        return int(scorer.images(self.view).images.max())

part = PART
follow = {"followed": Shade(View(part))}
config = Training((part,), Softmax(), epochs=1, follow=follow)
space = Space(train, config, grid(epochs=[1]), evaluations={"evaluated": Shade(View(part))})
"""


@pytest.mark.parametrize(
    "part",
    [
        "Part(TexturedShapes(40), operations=[CostlyFill()])",
        "Part(TexturedShapes(40), operations=[Fill(), CostlyCopy()])",
        "Part(Filled())",
    ],
)
def test_a_rerun_after_editing_a_helper_sees_the_new_pictures(lab, part):
    lab.write("a.py", SHADED.replace("PART", part))
    for shade in (7, 90):
        lab.write("shades.py", f"def shade():\n    return {shade}\n")
        lab.run("a.py", rerun=True)
        assert lab.selected("a", "followed") == lab.selected("a", "evaluated") == [(0, shade)]


def test_trials_with_different_code_share_a_bundled_operations_results(monkeypatch):
    source = TexturedShapes(40)
    data, parts = {source: source.prepare(None)}, [Part(source, operations=[Canny()])]
    first = load_images(parts, "test", Trial(data=data, code="one"))
    monkeypatch.setattr(Canny, "apply", None)
    assert load_images(parts, "test", Trial(data=data, code="other")).images.equal(first.images)


@dataclass(frozen=True)
class Masked(Operation):
    file: str

    def __call__(self, images):
        return images * int(Path(self.file).read_text())


class Noisy(Operation):
    def __call__(self, images):
        return torch.randint_like(images, 256)


def test_kept_results_follow_a_file_that_an_operation_reads(tmp_path):
    trial, file = Trial(data={(source := TexturedShapes(40)): source.prepare(None)}), tmp_path / "a"

    def edges(*before):
        return load_images([Part(source, operations=[*before, Canny()])], "test", trial).images

    file.write_text("0")
    assert not edges(Masked(str(file))).any()
    file.write_text("1")
    assert edges(Masked(str(file))).equal(edges())
    with pytest.raises(Mistake, match="Noisy must give one picture the same result"):
        edges(Noisy())


def save(path, shade, side):
    """Every file has one size and one time, as if unpacked from an archive."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", (side, side), shade).save(path, "bmp")
    os.utime(path, (1e9, 1e9))


def swap_folders(one, other, side):
    aside = one.rename(one.with_name("aside"))
    other.rename(one)
    aside.rename(other)


def write_over(one, other, side):
    save(one / "0.png", 255, side)


@pytest.mark.parametrize("change", [swap_folders, write_over])
@pytest.mark.parametrize(
    ("source", "folders", "side"),
    [
        (OwnImages("own"), ["own/ant", "own/cow"], 8),
        (OwnImages("own.csv"), ["own/ant", "own/cow"], 8),
        (SMALL, [f"imagenet-64px/{wnid}" for wnid in WNIDS], 8),
        (CIFAR10Jpeg(), [f"cifar10-jpeg/{s}/{c}" for s in ("train", "test") for c in CLASSES], 32),
        (NotMNIST("small"), [f"notMNIST_small/{letter}" for letter in "ABCDEFGHIJ"], 28),
    ],
)
def test_a_change_that_keeps_sizes_and_times_changes_the_fingerprint(
    tmp_path, source, folders, side, change
):
    for shade, folder in enumerate(folders):
        save(tmp_path / folder / "0.png", shade, side)
    (tmp_path / "own.csv").write_text("path,label\nown/ant/0.png,ant\nown/cow/0.png,cow\n")
    before = source.prepare(tmp_path).fingerprint
    change(tmp_path / folders[0], tmp_path / folders[1], side)
    assert source.prepare(tmp_path).fingerprint != before


def test_relabelling_a_picture_in_tiny_imagenets_table_is_noticed(tmp_path):
    tiny, wnids = tmp_path / "tiny-imagenet-200", [WNIDS[0], *WNIDS]
    for number, wnid in enumerate(wnids):
        save(tiny / "train" / wnid / "0.png", number, 8)
        save(tiny / "val" / "images" / f"{number:02}.png", number, 8)
    fingerprints = set()
    for label in (0, 1):
        wnids[1] = WNIDS[label]
        lines = [f"{number:02}.png\t{wnid}" for number, wnid in enumerate(wnids)]
        (tiny / "val" / "val_annotations.txt").write_text("\n".join(lines))
        ready = SMALL.prepare(tmp_path)
        fingerprints.add(ready.fingerprint)
        assert SMALL.open({SMALL: ready})["test"].labels[1] == label
    assert len(fingerprints) == 2
