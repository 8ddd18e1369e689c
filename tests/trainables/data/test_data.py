import functools
import gzip
import hashlib
import http.server
import pickle
import shutil
import struct
import tarfile
import threading

import numpy as np
import pytest
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from study import Mistake, Trial
from trainables import CIFAR10, MNIST, FontLetters, MlxtendDigits, NotMNIST, Part, RandomImages
from trainables.data import cache, notmnist
from trainables.data.loading import load_images
from trainables.data.mnist_cifar import MNIST_FILES

NOISE = RandomImages(200)
PIXELS = np.random.default_rng(0).integers(256, size=(10, 28, 28), dtype=np.uint8)


def opened(source, root):
    return source.open({source: source.prepare(root)})


def md5(path):
    return hashlib.md5(path.read_bytes()).hexdigest()


@pytest.fixture
def site(tmp_path):
    """A folder served on loopback."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            server.requests.append(self.command)

    folder = tmp_path / "site"
    folder.mkdir()
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=folder)
    )
    server.folder, server.url, server.requests = (
        folder,
        f"http://127.0.0.1:{server.server_port}/",
        [],
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()


@pytest.fixture
def mnist_site(site, monkeypatch):
    images = struct.pack(">4i", 2051, 10, 28, 28) + PIXELS.tobytes()
    labels = struct.pack(">2i", 2049, 10) + bytes(range(10))
    for name in MNIST_FILES:
        (site.folder / f"{name}.gz").write_bytes(
            gzip.compress(images if "images" in name else labels)
        )
    resources = [(path.name, md5(path)) for path in site.folder.iterdir()]
    monkeypatch.setattr(torchvision.datasets.MNIST, "mirrors", [f"{site.url}down/", site.url])
    monkeypatch.setattr(torchvision.datasets.MNIST, "resources", resources)
    return site


def write_letters(root):
    for letter, pixels in zip("ABCDEFGHIJ", PIXELS, strict=True):
        (root / "notMNIST_small" / letter).mkdir(parents=True)
        Image.fromarray(pixels).save(root / "notMNIST_small" / letter / "font.png")
    (root / "notMNIST_small/A/empty.png").touch()
    (root / "notMNIST_small/F/torn.png").write_bytes(
        (root / "notMNIST_small/F/font.png").read_bytes()[:90]
    )
    (root / "notMNIST_small/A/._font.png").write_text("left by macOS")
    (root / "notMNIST_small/.DS_Store").touch()


def pack(folder, archive):
    with tarfile.open(archive, "w:gz") as packed:
        packed.add(folder, folder.name)


def test_mnist_downloads_once_from_the_mirror_that_works(mnist_site, tmp_path):
    assert "train-images-idx3-ubyte.gz at" in MNIST().missing(tmp_path)
    assert mnist_site.requests == []
    splits = opened(MNIST(), tmp_path)
    assert (splits["test"].images[:, 0] == PIXELS).all()
    assert splits["train"].labels.tolist() == list(range(10))
    assert {path.stat().st_mode & 0o444 for path in MNIST().files(tmp_path)} == {0o444}
    mnist_site.requests.clear()
    MNIST().prepare(tmp_path)
    assert mnist_site.requests == []


def test_a_wrong_download_is_refused_and_leaves_nothing_to_trip_over(mnist_site, tmp_path):
    served = mnist_site.folder / f"{MNIST_FILES[0]}.gz"
    good = served.read_bytes()
    served.write_bytes(good[:100])
    with pytest.raises(
        Mistake, match=f"wrong checksum(.|\n)*at {tmp_path}/MNIST/raw/{served.name}"
    ):
        MNIST().prepare(tmp_path)
    served.write_bytes(good)
    assert len(opened(MNIST(), tmp_path)["train"].labels) == 10


def test_mnist_packed_or_unpacked_is_the_same_data_and_damage_is_named(mnist_site, tmp_path):
    raw = shutil.copytree(mnist_site.folder, tmp_path / "MNIST" / "raw")
    packed = MNIST().prepare(tmp_path).fingerprint
    for path in list(raw.iterdir()):
        path.with_suffix("").write_bytes(gzip.decompress(path.read_bytes()))
        path.unlink()
    assert MNIST().prepare(tmp_path).fingerprint == packed
    for content in (b"", b"<html>", (raw / MNIST_FILES[0]).read_bytes()[:500]):
        (raw / MNIST_FILES[0]).write_bytes(content)
        with pytest.raises(Mistake, match=f"{MNIST_FILES[0]} cannot be read"):
            MNIST().prepare(tmp_path)


def test_cifar_downloads_and_keeps_its_channels(site, tmp_path, monkeypatch):
    folder, official = tmp_path / "source" / "cifar-10-batches-py", torchvision.datasets.CIFAR10
    folder.mkdir(parents=True)
    rows = np.repeat(np.array([[10, 20, 30]], np.uint8), 1024, axis=1)
    for name in ("data_batch_1", "test_batch", "batches.meta"):
        (folder / name).write_bytes(pickle.dumps({"data": rows, "labels": [7], "label_names": []}))
    pack(folder, site.folder / "cifar.tar.gz")
    monkeypatch.setattr(official, "url", f"{site.url}cifar.tar.gz")
    monkeypatch.setattr(official, "tgz_md5", md5(site.folder / "cifar.tar.gz"))
    monkeypatch.setattr(official, "train_list", [["data_batch_1", md5(folder / "data_batch_1")]])
    monkeypatch.setattr(official, "test_list", [["test_batch", md5(folder / "test_batch")]])
    monkeypatch.setitem(official.meta, "md5", md5(folder / "batches.meta"))
    images, labels, _ = opened(CIFAR10(), tmp_path)["train"]
    assert (images.shape, images[0, :, 5, 5].tolist(), labels[0]) == (
        (1, 3, 32, 32),
        [10, 20, 30],
        7,
    )
    assert CIFAR10().prepare(folder.parent).fingerprint == CIFAR10().prepare(tmp_path).fingerprint


def test_notmnist_archive_and_folder_are_the_same_data(site, tmp_path, monkeypatch):
    source, unpacked = NotMNIST("small"), tmp_path / "unpacked"
    write_letters(unpacked)
    monkeypatch.setattr(notmnist, "SITE", f"{site.url}gone/")
    monkeypatch.setattr(notmnist, "MIRROR", site.url)
    with pytest.raises(Mistake, match=f"put {site.url}gone/notMNIST_small.tar.gz at {tmp_path}"):
        source.prepare(tmp_path)
    pack(unpacked / "notMNIST_small", site.folder / "notMNIST_small.tar.gz")
    monkeypatch.setitem(notmnist.MD5, "small", md5(site.folder / "notMNIST_small.tar.gz"))
    downloaded = source.prepare(tmp_path)
    assert downloaded.summary.startswith("10 train images\nSkipped 2: ")
    assert downloaded.fingerprint == source.prepare(unpacked).fingerprint
    assert (opened(source, tmp_path)["train"].images[:, 0] == PIXELS).all()

    archive = tmp_path / "notMNIST_small.tar.gz"
    archive.write_bytes(archive.read_bytes()[:-2000])
    with pytest.raises(Mistake, match="cannot be read"):
        source.prepare(tmp_path)


def test_decoding_happens_once_until_the_files_or_the_cache_change(tmp_path, monkeypatch):
    source, decodes, decode = NotMNIST("small"), [], NotMNIST.decode
    monkeypatch.setattr(
        NotMNIST, "decode", lambda *arguments: decodes.append(1) or decode(*arguments)
    )
    write_letters(tmp_path)
    first = source.prepare(tmp_path)
    assert isinstance(opened(source, tmp_path)["train"].images, np.memmap)
    assert len(decodes) == 1
    (cache.cache_folder() / "decoded" / first.fingerprint / "train.images.npy").write_bytes(
        b"damaged"
    )
    assert (source.prepare(tmp_path), len(decodes)) == (first, 2)
    Image.fromarray(PIXELS[1]).save(tmp_path / "notMNIST_small/A/font.png")
    assert source.prepare(tmp_path).fingerprint != first.fingerprint


def test_the_demo_sets_are_balanced_and_light_on_dark(tmp_path):
    digits, letters = opened(MlxtendDigits(), tmp_path), opened(FontLetters(200), tmp_path)
    for split, each in ((digits["train"], 400), (digits["test"], 100), (letters["train"], 20)):
        assert np.bincount(split.labels).tolist() == [each] * 10
        assert split.images.shape[1:] == (1, 28, 28)
        assert split.images.max(axis=(1, 2, 3)).min() > 128 > split.images.mean()


@functools.cache
def noise():
    return {NOISE: NOISE.prepare(None)}


@given(st.integers(0, 99), st.integers(0, 200), st.sets(st.integers(0, 9), min_size=1))
def test_an_image_is_on_one_side_in_every_part(seed, count, classes):
    sides = {side: set(Part(NOISE).draw(side, seed, noise())) for side in ("train", "validation")}
    assert (len(sides["train"]), len(sides["validation"])) == (160, 40)
    assert not sides["train"] & sides["validation"]
    some = Part(NOISE, classes=tuple(classes), among=count).negated()
    for side, images in sides.items():
        counted, filtered = (part.draw(side, seed, noise()) for part in (Part(NOISE, count), some))
        assert set(filtered) <= set(counted) <= images
        assert set(NOISE.open(noise())["train"].labels[filtered]) <= classes
    assert sum(len(Part(NOISE, count).draw(side, seed, noise())) for side in sides) == count


def test_the_seed_draws_training_images_but_not_test_images(tmp_path):
    part = Part(MlxtendDigits(), 50)
    data = {part.source: part.source.prepare(tmp_path)}
    assert set(part.draw("train", 0, data)) != set(part.draw("train", 1, data))
    assert part.draw("test", 0, data).tolist() == part.draw("test", 1, data).tolist()


def test_negation_and_label_rules():
    trial, part = Trial(data=noise()), Part(NOISE, 50)
    regular = load_images([part], "train", trial)
    changed = load_images([Part(NOISE, 50, label_offset=10).negated(label_shift=1)], "train", trial)
    assert (changed.images == 255 - regular.images).all()
    assert (changed.labels == (regular.labels + 1) % 10 + 10).all()


@pytest.mark.parametrize(
    ("part", "side", "message"),
    [
        (Part(NOISE, 201), "train", "201 images of random-images are asked for, .* has 200"),
        (Part(NOISE, 100, classes=(1,)), "train", r"in classes \(1,\)"),
        (Part(NOISE, classes=(10,)), "train", "classes 0 to 9, not 10"),
        (Part(NOISE, -1), "train", "cannot be negative"),
        (Part(NOISE), "test", "has no test images"),
    ],
)
def test_a_part_that_cannot_be_drawn_is_a_mistake(part, side, message):
    with pytest.raises(Mistake, match=message):
        part.draw(side, 0, noise())
