"""Sources that stay in picture files, streaming, and the cache of costly operations."""

import itertools
import shutil
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pytest
import torch
from PIL import Image

from study import Mistake, Trial
from tests.trainables.small import trained
from trainables import (
    CIFAR10,
    MLP,
    Canny,
    CategoryBalancedImageNet,
    Conditions,
    Corruption,
    Corruptions,
    ImageNet64,
    OfficeHome,
    Operation,
    OwnImages,
    Part,
    Stylized,
    TileShuffle,
    Training,
    View,
)
from trainables.data import imagenet, loading
from trainables.data.cache import cache_folder
from trainables.data.categories import CATEGORIES
from trainables.data.leaks import overlap
from trainables.data.loading import load_images
from trainables.data.pictures import read_picture
from trainables.data.pieces import TRIED
from trainables.data.streamed import StreamedSet
from trainables.operations.severities import CORRUPTIONS

SMALL = ImageNet64()
WNIDS = [category.wnid for category in SMALL.categories]


def picture(path, colour=None, size=(64, 64)):
    """Noise that the path's name decides, or one colour."""
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(list(path.name.encode())).integers(256, size=(*size, 3))
    Image.fromarray((noise if colour is None else 0 * noise + colour).astype(np.uint8)).save(
        path, "png"
    )


def lay_out(folder, splits=(("train", 3), ("val", 1))):
    for split, count in splits:
        for wnid in WNIDS:
            for number in range(count):
                picture(folder / split / wnid / f"{split}_{wnid}_{number}.JPEG")


@pytest.fixture
def root(tmp_path):
    lay_out(tmp_path / "imagenet-64px")
    return tmp_path


def trial_on(root, *sets):
    return Trial(0, data={data: data.prepare(root) for data in sets})


def pixels_of(images):
    return torch.cat([pixels for pixels, _ in images.batches(7)])


def test_the_class_table_is_balanced():
    assert len({category.wnid for category in CATEGORIES}) == 128
    for group in ("animals", "artifacts"):
        coarse = [category.coarse for category in CATEGORIES if category.group == group]
        assert [coarse.count(name) for name in set(coarse)] == [4] * 16
        assert sum(category.group == group for category in SMALL.categories) == 11


def test_foreign_and_hidden_files_are_left_out_and_unreadable_ones_named(root):
    clean, train = SMALL.prepare(root), root / "imagenet-64px" / "train"
    picture(train / "n01440764" / "a.JPEG")
    picture(train / WNIDS[0] / ".ipynb_checkpoints" / "a.JPEG")
    (train / WNIDS[0] / "._a.JPEG").touch()
    (train / WNIDS[1] / "cut.jpg").write_bytes(b"\xff\xd8")
    ready = SMALL.prepare(root)
    assert ready.summary.startswith(
        f"66 train and 22 test images\nSkipped 1: {train / WNIDS[1] / 'cut.jpg'} ("
    )
    assert ready.fingerprint == clean.fingerprint
    picture(next((train / WNIDS[2]).iterdir()), colour=9)
    assert SMALL.prepare(root).fingerprint != clean.fingerprint


def test_missing_classes_are_named(root):
    shutil.rmtree(root / "imagenet-64px" / "val" / "n02279972")
    with pytest.raises(Mistake, match=r"val lacks 1 of its classes: n02279972 \(monarch\)"):
        SMALL.prepare(root)
    with pytest.raises(Mistake, match="lacks 106 of its classes"):
        CategoryBalancedImageNet("imagenet-64px").prepare(root)


def test_tiny_imagenets_own_layout_is_the_same_data(root):
    expected, tiny = SMALL.prepare(root).fingerprint, root / "tiny-imagenet-200"
    (tiny / "val" / "images").mkdir(parents=True)
    lines = []
    for wnid in WNIDS:
        shutil.move(root / "imagenet-64px" / "train" / wnid, tiny / "train" / wnid / "images")
        for path in (root / "imagenet-64px" / "val" / wnid).iterdir():
            shutil.move(path, tiny / "val" / "images")
            lines.append(f"{path.name}\t{wnid}\t0\t0\t63\t63")
    shutil.rmtree(root / "imagenet-64px")
    labels = tiny / "val" / "val_annotations.txt"
    labels.write_bytes(("\ufeff" + "\r\n".join([*lines[::-1], "", ""])).encode())
    assert SMALL.prepare(root).fingerprint == expected
    labels.write_text("file,class\n")
    with pytest.raises(Mistake, match="line 1"):
        SMALL.prepare(root)


def test_kaggles_layout_is_the_same_data(root):
    folder, top = root / "imagenet-64px", root / "kaggle"
    expected = [source.prepare(root).fingerprint for source in (SMALL, OwnImages(folder, side=4))]
    inner = top / "ILSVRC/Data/CLS-LOC"
    (inner / "val").mkdir(parents=True)
    shutil.move(folder / "train", inner)
    picture(inner / "test" / "unlabelled.JPEG")
    lines = ["ImageId,PredictionString"]
    for path in sorted(folder.glob("val/*/*")):
        lines.append(f"{path.stem}," + f"{path.parent.name} 1 2 30 40 " * 2)
        shutil.move(path, inner / "val")
    (top / "LOC_val_solution.csv").write_text("\n".join(lines))
    shutil.rmtree(folder)
    folder.symlink_to(inner)
    for source in (SMALL, ImageNet64("kaggle")):
        assert source.prepare(root).fingerprint == expected[0]
    assert OwnImages(top, side=4).prepare(root).fingerprint == expected[1]
    (top / "LOC_val_solution.csv").write_text("\n".join(lines[:-1]))
    with pytest.raises(Mistake, match="gives no class for"):
        SMALL.prepare(root)


@pytest.mark.parametrize("copies", [3, 2])
def test_a_stylised_copy_falls_on_the_side_of_its_original(root, copies):
    folder = root / "stylized-imagenet-64px"
    for path in root.glob(f"imagenet-64px/train/*/*_[0-{copies - 1}].JPEG"):
        picture(folder / "train" / path.parent.name / f"{path.stem}.png", size=(4, 4))
    data = trial_on(root, SMALL, styled := Stylized(SMALL)).data

    def names(source, side, seed):
        paths = source.open(data)["train"].images.paths
        return [paths[row].stem for row in Part(source).draw(side, seed, data)]

    for side, seed in itertools.product(("train", "validation"), range(3)):
        copied = [name for name in names(SMALL, side, seed) if int(name[-1]) < copies]
        assert names(styled, side, seed) == copied != []
    assert Part(styled).size("all", data) == 22 * copies
    assert overlap([View(Part(styled), "validation")], [Part(SMALL)], data).untrained
    picture(folder / "train" / WNIDS[0] / "other.png")
    with pytest.raises(Mistake, match=r"other\.png must be the one copy of a training picture"):
        styled.prepare(root)


@pytest.mark.parametrize("mode", ["L", "CMYK", "RGB"])
def test_any_colour_mode_and_size_is_resized_then_cropped(tmp_path, mode):
    image = Image.new("RGB", (333, 97), (0, 0, 0))
    image.paste((200, 200, 200), (10, 3, 323, 94))
    image.convert(mode).save(tmp_path / "a.jpg", quality=100)
    pixels = read_picture(tmp_path / "a.jpg", 224, 256)
    assert pixels.shape == (224, 224, 3)
    assert abs(pixels.astype(int) - 200).max() <= 3


def test_streaming_gives_the_batches_and_the_training_that_memory_does(root, monkeypatch):
    trial = trial_on(root, SMALL)
    parts = (Part(SMALL), Part(SMALL, 20, operations=(Canny(),), label_shift=1))
    config = Training(parts, MLP(width=4), epochs=1, batch_size=16)
    found = []
    for limit in (2**30, 0):
        monkeypatch.setattr(loading, "RESIDENT_BYTES", limit)
        images = load_images(parts, "train", trial, [TileShuffle(4)])
        assert isinstance(images, StreamedSet) == (limit == 0)
        order = torch.randperm(len(images), generator=torch.Generator().manual_seed(0))
        found.append((list(images.batches(16, order)), trained(config, trial.data).history))
    (batches, history), (streamed, streamed_history) = found
    torch.testing.assert_close(batches, streamed, rtol=0, atol=0)
    assert history == streamed_history


@dataclass(frozen=True)
class Counted(Operation):
    costly: ClassVar[bool] = True
    seen: ClassVar[list[int]] = []

    def __call__(self, images):
        self.seen.append(len(images))
        return images // 2


def test_a_costly_operation_runs_once_an_image_and_again_only_after_damage(root):
    trial, part = trial_on(root, SMALL), Part(SMALL, operations=(Counted(),))
    before = set(cache_folder().glob("operations/*"))
    load_images([replace(part, count=10)], "all", trial)
    expected = load_images([Part(SMALL)], "all", trial).images // 2
    for _ in range(2):
        assert torch.equal(load_images([part], "all", trial).images, expected)
    (kept,) = {path for path in cache_folder().glob("operations/*") if not path.suffix} - before
    with kept.open("r+b") as file:
        file.seek(100)
        file.write(b"damage")
    assert torch.equal(load_images([part], "all", trial).images, expected)
    assert [count for count in Counted.seen if count != TRIED] == [10, 56, 1]


def test_released_corruptions_are_used_whole_or_not_at_all_and_are_named(root, monkeypatch):
    monkeypatch.setattr(imagenet, "SMALL_SET", " ".join(WNIDS[:5]))
    corruptions, fog = Corruptions(SMALL), Corruption("fog", 2)
    trial, part = trial_on(root, SMALL, corruptions), Part(SMALL, classes=(3, 4))
    assert (trial.data[corruptions].name, corruptions.name) == (None, "generated corruptions")
    clean = load_images([part], "test", trial).images.permute(0, 3, 1, 2)
    assert torch.equal(pixels_of(corruptions.load(fog, part, trial)), fog(clean) / 255)

    for kind in CORRUPTIONS:
        top = root / "Tiny-ImageNet-C" / ("weather" if kind == "fog" else "")
        for level in range(1, 6):
            picture(template := root / "a.png", colour=50 * level if kind == "fog" else 0)
            for wnid in WNIDS[:5]:
                (top / kind / str(level) / wnid).mkdir(parents=True)
                shutil.copy(template, top / kind / str(level) / wnid)
    trial = trial_on(root, SMALL, corruptions)
    released = corruptions.load(fog, part, trial)
    assert trial.data[corruptions].name == "Tiny-ImageNet-C"
    assert (released.images.unique().tolist(), sorted(released.labels)) == ([100], [3, 4])
    for level in range(1, 6):
        picture(root / "Tiny-ImageNet-C" / CORRUPTIONS[0] / str(level) / WNIDS[3] / "more.png")
    data = trial_on(root, SMALL, corruptions).data
    assert Conditions(corruptions).scored(part, None, data).count == 3
    shutil.rmtree(root / "Tiny-ImageNet-C" / "snow")
    with pytest.raises(Mistake, match="lacks snow"):
        corruptions.prepare(root)


def test_cifar_10_c_is_read_in_blocks_of_severity(tmp_path):
    (folder := tmp_path / "CIFAR-10-C").mkdir()
    np.save(folder / "labels.npy", np.tile(np.array([7, 2], np.uint8), 5))
    for kind in CORRUPTIONS:
        np.save(
            folder / f"{kind}.npy",
            np.arange(10, dtype=np.uint8).repeat(3072).reshape(-1, 32, 32, 3),
        )
    corruptions = Corruptions(CIFAR10())
    trial = trial_on(tmp_path, corruptions)
    images = corruptions.load(Corruption("snow", 4), Part(CIFAR10(), classes=(2,)), trial)
    assert (images.images.unique().tolist(), images.labels.tolist()) == ([7], [2])


def test_a_class_that_one_domain_lacks_shifts_no_label(tmp_path):
    for domain, names in {"Art": ["Bed", "Mug"], "Real World": ["Alarm_Clock", "Mug"]}.items():
        for name in names:
            picture(tmp_path / "OfficeHomeDataset_10072016" / domain / name / "1.jpg")
    labels = [OfficeHome(d).decode(tmp_path).splits["train"].labels for d in ("Art", "Real World")]
    assert np.array(labels).tolist() == [[1, 2], [0, 2]]
