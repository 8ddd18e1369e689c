"""The user's own pictures, as people really have them."""

import io
import json
import shutil
import struct
import unicodedata
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import analysis
from study import Mistake, Trial
from trainables import OwnDataset, OwnImages, Part, Training
from trainables.data.loading import load_images
from trainables.data.pictures import TOO_LARGE, Unreadable, read_picture

SHADES = {"ant": 40, "bébé seal": 120, "cow": 200}


def save(path, shade, number=0):
    """The shade tells the class, and the blue channel the picture."""
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (9 + number, 12), (shade, shade, number)).save(path, "png")
    return path


def lay_out(top, splits=("",), each=10):
    for place, split in enumerate(splits):
        for name, shade in SHADES.items():
            for number in range(each):
                save(top / split / name / f"{number} é.png", shade, place * each + number)
    return top


def read(source, root):
    data = {source: source.prepare(root)}
    names = source.class_names(data)
    found = {
        split: [(names[label], *image[::2, 0, 0]) for image, label in zip(*arrays[:2], strict=True)]
        for split, arrays in source.open(data).items()
    }
    return data[source], names, found


def assert_labelled_rightly(found):
    assert all(SHADES[name] == shade for rows in found.values() for name, shade, _ in rows)


def sizes(found):
    return {split: len(rows) for split, rows in found.items()}


@pytest.mark.parametrize(
    ("folders", "expected", "note"),
    [
        ([""], {"train": 24, "test": 6}, "every fifth picture"),
        (["train"], {"train": 24, "test": 6}, "every fifth picture"),
        (["Train", "TEST"], {"train": 30, "test": 30}, "in 3 classes: ant, bébé seal, cow"),
        (["train", "val"], {"train": 30, "test": 30}, "validation pictures are the test"),
        (
            ["train", "valid", "test", "extra"],
            {"train": 30, "validation": 30, "test": 30},
            ": extra",
        ),
        (["train", "test", "a", "b", "c"], {"train": 30, "test": 30}, "splits: a, b, c"),
        (["training_set", "test1"], {"train": 30, "test": 30}, "in 3 classes"),
        (["train/train", "eval/eval"], {"train": 30, "test": 30}, "in 3 classes"),
        (["train", "test", "test_noisy"], {"train": 30, "test": 30}, "splits: test_noisy"),
    ],
)
def test_class_folders_with_or_without_splits(tmp_path, folders, expected, note):
    ready, _, found = read(OwnImages(lay_out(tmp_path, folders), side=4), tmp_path)
    assert (sizes(found), note in ready.summary) == (expected, True)
    assert_labelled_rightly(found)
    assert len({row for rows in found.values() for row in rows}) == sum(expected.values())


def test_a_vehicle_called_train_is_a_class(tmp_path):
    for name in ("bus", "train"):
        save(tmp_path / name / "red" / "a.png", 0)
    assert read(OwnImages(tmp_path), tmp_path)[1] == ("bus", "train")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ("train/a.png test/a.png", "If a CSV file has their labels"),
        (
            "train/ant/a.png train/cow/a.png val/eel/a.png val/dog/a.png",
            "none of the training classes",
        ),
        ("train/ant/a.png test_a/ant/a.png test_b/ant/a.png", "several test sets"),
        ("train/ant/a.png train/cow/a.png hold/ant/a.png hold/cow/a.png", "call hold val or test"),
        ("ant/a.png cow/a.png test/a.png", 'test lies among the class folders.*layout="{label}/'),
        ("ant/a.png cow/a.png val/ant/a.png val/cow/a.png", "val lies among the class folders"),
    ],
)
def test_a_layout_that_would_be_misread_is_refused(tmp_path, files, message):
    for name in files.split():
        save(tmp_path / name, 0)
    with pytest.raises(Mistake, match=message):
        OwnImages(tmp_path).prepare(tmp_path)


def test_links_are_followed_once_and_other_files_are_counted(tmp_path):
    top = lay_out(tmp_path / "pets")
    save(tmp_path / "elsewhere" / "a.png", 40)
    (top / "ant" / "more").symlink_to(tmp_path / "elsewhere")
    (top / "ant" / "loop").symlink_to(top)
    (top / "cow" / "scan.dcm").touch()
    (tmp_path / "link").symlink_to(top)
    ready, _, found = read(source := OwnImages(tmp_path / "link"), tmp_path)
    assert (sizes(found), source.name) == ({"train": 25, "test": 6}, "link")
    assert ".dcm (1)" in ready.summary


def test_litter_and_broken_files_change_nothing_and_the_broken_are_named(tmp_path):
    clean = OwnImages(lay_out(tmp_path / "clean")).prepare(tmp_path)
    top = lay_out(tmp_path / "messy")
    (top / "cow" / "3 é.png").rename(top / "cow" / "3 é.PNG")
    (top / "bébé seal").rename(top / unicodedata.normalize("NFD", "bébé seal"))
    for name in (
        "__MACOSX/ant/._0.png",
        ".ipynb_checkpoints/a.png",
        "cow/.ipynb_checkpoints/a.png",
    ):
        save(top / name, 1)
    for name in (".DS_Store", "ant/Thumbs.db", "ant/._0.png", "ant/empty.jpg", "cow/phone.HEIC"):
        (top / name).touch()
    (top / "empty class").mkdir()
    (top / "ant" / "gone.png").symlink_to("nowhere")
    (top / "cow" / "cut.png").write_bytes((top / "cow" / "0 é.png").read_bytes()[:50])
    save(top / "loose.png", 1)
    messy = OwnImages("messy").prepare(tmp_path)
    assert messy.fingerprint == clean.fingerprint
    for text in ("Skipped 5: ", "ant/empty.jpg", "phone.HEIC", "gone.png", "cut.png", "loose.png"):
        assert text in messy.summary
    save(top / "cow" / "0 é.png", 7)
    assert OwnImages("messy").prepare(tmp_path).fingerprint != clean.fingerprint


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_a_class_that_one_split_lacks_shifts_no_label(tmp_path, split):
    shutil.rmtree(lay_out(tmp_path, ["train", "val", "test"]) / split / "ant")
    ready, names, found = read(OwnImages(tmp_path, side=4), tmp_path)
    assert names == tuple(SHADES)
    assert "image of: ant" in ready.summary
    assert_labelled_rightly(found)


def test_test_images_that_were_trained_on_are_counted(tmp_path):
    shutil.copytree(lay_out(tmp_path, ["train"]) / "train" / "cow", tmp_path / "test" / "cow")
    assert (
        "10 of the test images are also training" in OwnImages(tmp_path).prepare(tmp_path).summary
    )


def test_a_validation_folder_is_used_in_the_parts_own_mix(tmp_path):
    source = OwnImages(lay_out(tmp_path, ["train", "val", "test"]), side=4)
    trial = Trial(1, data={source: source.prepare(tmp_path)})

    def numbers(side, **how):
        return load_images([Part(source, **how)], side, trial).images[:, 0, 0, 2].tolist()

    assert sorted(numbers("train", at_most=99)) == sorted([*range(10)] * 3)
    assert sorted(numbers("validation")) == sorted([*range(10, 20)] * 3)
    assert sorted(numbers("validation", classes=["cow"])) == [*range(10, 20)]
    assert [len(numbers(side, share=0.2)) for side in ("train", "validation")] == [6, 6]
    with pytest.raises(Mistake, match="Did you mean 'cow'"):
        numbers("train", classes=["cows"])


def test_a_test_set_takes_the_labels_of_the_set_that_it_is_for(tmp_path):
    photos = OwnImages(lay_out(tmp_path / "photos"))
    save(tmp_path / "sketches" / "cow" / "a.png", 200)
    sketches = OwnImages("sketches", test_set_for=photos)
    data = {sketches: sketches.prepare(tmp_path)}
    assert {split: arrays.labels.tolist() for split, arrays in sketches.open(data).items()} == {
        "test": [2]
    }
    save(tmp_path / "sketches" / "ants" / "a.png", 40)
    with pytest.raises(Mistake, match="Did you mean 'ant'"):
        sketches.prepare(tmp_path)


def test_two_sets_cannot_mean_different_classes_or_sizes(tmp_path):
    photos = OwnImages(lay_out(tmp_path / "photos"), side=8)
    shutil.rmtree(lay_out(tmp_path / "sketches") / "ant")
    apart, aligned = (
        OwnImages("sketches", side=8),
        OwnImages("sketches", side=8, test_set_for=photos),
    )
    larger = OwnImages("sketches", test_set_for=photos)
    data = {source: source.prepare(tmp_path) for source in (photos, apart, aligned, larger)}
    config = Training((Part(photos),))
    config.check_scored_on([Part(aligned), Part(photos).negated(1)], data)
    Training((Part(photos), Part(apart, label_offset=3))).check(data)
    with pytest.raises(Mistake, match="The label 0 is 'ant' in photos and 'bébé seal' in sketches"):
        config.check_scored_on([Part(apart)], data)
    with pytest.raises(Mistake, match="label_offset"):
        Training((Part(photos), Part(apart))).check(data)
    with pytest.raises(Mistake, match="different shapes"):
        config.check_scored_on([Part(larger)], data)


def test_one_folder_at_two_sizes_is_two_levels_and_renaming_them_reruns_nothing(lab):
    lay_out(lab.folder / "data" / "pets")
    lab.write(
        "a.py",
        """
        from trainables import *
        sets = [OwnImages("pets", side=side, called=f"{side} px") for side in (4, 8)]
        space = Space(train, lambda at, _: Training((Part(at["set"]),), Softmax()), grid(set=sets))
        """,
    )
    before = lab.plan("a.py")
    assert before.manifest.factors == {"set": ["4 px", "8 px"]}
    lab.edit("a.py", " px", " pixels")
    assert lab.plan("a.py").graph.keys() == before.graph.keys()
    lab.edit("a.py", "Softmax()", "ThreeHeads(Softmax()), method=Star()")
    with pytest.raises(Mistake, match="cannot be cut into 8"):
        lab.plan("a.py")


def test_numbers_as_labels_and_a_split_column_by_another_name(tmp_path):
    rows = ["1,train", "1.0,train", "10,train", "2,Train", "-1,train", "NA,test", "2.0,test"]
    lines = [f"{save(tmp_path / f'{n}.png', n).name},{row}" for n, row in enumerate(rows)]
    (tmp_path / "a.csv").write_text("\n".join(["file,class,data set", *lines]))
    ready, names, found = read(source := OwnImages(tmp_path / "a.csv"), tmp_path)
    assert (names, sizes(found)) == (("1", "2", "10"), {"train": 4, "test": 1})
    assert "Skipped 2: " in ready.summary
    with pytest.raises(Mistake, match="Name the class that you mean, as '1'"):
        Part(source, classes=[1]).class_numbers({source: ready})


def stored(image, **options):
    image.save(buffer := io.BytesIO(), **{"format": "png", **options})
    return buffer.getvalue()


def test_each_colour_mode_is_read_as_a_viewer_shows_it():
    def corner(image, **options):
        return read_picture(stored(image, **options), 2, 2)[0, 0].tolist()

    assert corner(Image.fromarray(np.full((2, 2), 100 * 257, np.uint16))) == [100] * 3
    assert corner(Image.new("RGBA", (2, 2), (9, 9, 9, 0))) == [255] * 3
    assert corner(Image.new("LA", (2, 2), (0, 51))) == [204] * 3
    assert corner(Image.new("P", (2, 2), 0), transparency=0) == [255] * 3
    assert corner(Image.new("1", (2, 2), 1)) == [255] * 3
    upright = Image.fromarray(np.array([[10, 20], [30, 40]], np.uint8))
    (exif := Image.Exif())[0x0112] = 6
    assert corner(upright.rotate(90), exif=exif) == [10] * 3
    with pytest.raises(Unreadable, match="white is not defined"):
        corner(Image.new("F", (2, 2), 200.0), format="tiff")


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9000, 60_000])
def test_a_huge_picture_is_refused_by_its_header_alone(side):
    small = stored(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + small[24:29]
    with pytest.raises(Unreadable, match=TOO_LARGE):
        read_picture(small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:], 2, 2)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    top = lay_out(tmp_path_factory.mktemp("sheets") / "my pictures")
    rows = [[str(p.relative_to(top.parent)), p.parent.name] for p in sorted(top.glob("*/*"))]
    return top.parent, rows, OwnImages(top, side=4).prepare(top).fingerprint


@settings(max_examples=30)
@given(
    delimiter=st.sampled_from([",", ";", "\t", ", "]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    header=st.sampled_from([["path", "label"], ["File Name ", "CLASS"], ["IMAGE", "Label"]]),
    flags=st.sets(st.sampled_from(["title", "gaps", "backslashes", "quotes", "extra", "reversed"])),
)
def test_a_spreadsheets_csv_is_the_same_data_as_the_folder(
    pictures, delimiter, ending, encoding, header, flags
):
    top, rows, expected = pictures
    table = [header, *rows[:: -1 if "reversed" in flags else 1]]
    if "backslashes" in flags:
        table = [[cell.replace("/", "\\") for cell in row] for row in table]
    if "extra" in flags:
        table = [["note", *row[::-1], ""] for row in table]
    if "quotes" in flags:
        table = [[f'"{cell}"' for cell in row] for row in table]
    if "gaps" in flags:
        table = [*table[:3], [], ["", ""], *table[3:], ["", ""], []]
    lines = ["My pictures"] * ("title" in flags) + [delimiter.join(row) for row in table]
    (top / "labels.CSV").write_bytes(ending.join(lines).encode(encoding))
    assert OwnImages(top / "labels.CSV", side=4).prepare(top).fingerprint == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs a header row"),
        ("a.png,cat\n", "two classes or more"),
        ("path,label\nb.png,cat\n", "The first, b.png, is not found"),
        ("path,label\na.png,cat\na.png,dog\n", "line 3: a.png is listed before"),
        ("path,label\na.png,cat,dog\n", "line 2: it does not fit the header"),
        ('path,label\na.png,"cat\na.png,dog\n', "Check its quotes"),
        ("path,label,split\na.png,cat,tset\n", "Did you mean 'test'"),
        ("path,label\na.png,cat\n", "two classes or more"),
    ],
)
def test_a_wrong_csv_is_named(tmp_path, text, message):
    save(tmp_path / "a.png", 0)
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(Mistake, match=message):
        OwnImages(tmp_path / "a.csv").prepare(tmp_path)


def test_parquet_as_hugging_face_stores_it(tmp_path):
    names = ["cow", "ant", "bébé seal"]
    features = {"img": {"_type": "Image"}, "label": {"names": names, "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}

    def write(name, labels):
        images = [stored(Image.new("L", (3, 3), SHADES[names[label]])) for label in labels]
        cells = [{"bytes": content, "path": None} for content in [*images, b"broken"]]
        table = pa.table({"img": cells, "label": [*labels, labels[0]]}, metadata=metadata)
        (tmp_path / "data").mkdir(exist_ok=True)
        pq.write_table(table, tmp_path / "data" / name)

    write("train-00000-of-00002.parquet", [0, 1])
    write("train-00001-of-00002.parquet", [2])
    write("validation-00000-of-00001.parquet", [2, 1])
    write("test-00000-of-00001.parquet", [-1])
    write("train_noisy-00000-of-00001.parquet", [0])
    ready, found_names, found = read(OwnImages(tmp_path), tmp_path)
    assert (list(found_names), sizes(found)) == (names, {"train": 3, "test": 2})
    assert_labelled_rightly(found)
    assert "train-00001-of-00002.parquet row 1" in ready.summary
    with pytest.raises(Mistake, match="no column 'kind', only img, label"):
        OwnImages(tmp_path, label_column="kind").prepare(tmp_path)
    (tmp_path / "data" / "train-00000-of-00002.parquet").write_text("version https://git-lfs")
    with pytest.raises(Mistake, match="cannot be read as Parquet"):
        OwnImages(tmp_path).prepare(tmp_path)


def folders_by_torchvision(root):
    from torchvision import datasets, transforms

    tensors = datasets.ImageFolder(root / "test", transforms.ToTensor())
    return {"train": datasets.ImageFolder(root / "train"), "test": tensors}


def test_a_dataset_is_read_anew_and_labelled_by_each_splits_own_names(tmp_path):
    shutil.rmtree(lay_out(tmp_path, ["train", "test"]) / "test" / "ant")
    source = OwnDataset(folders_by_torchvision, side=4)
    ready, _, found = read(source, tmp_path)
    assert ready.fingerprint == OwnImages(tmp_path, side=4).prepare(tmp_path).fingerprint
    assert_labelled_rightly(found)
    save(tmp_path / "train" / "ant" / "new.png", 40)
    assert source.prepare(tmp_path).fingerprint != ready.fingerprint


def subsets(root):
    whole = folders_by_torchvision(root)
    items = [{"img": np.asarray(image), "label": np.array([n])} for image, n in whole["train"]]
    unlabelled = [(image, -1) for image, _ in whole["test"]]
    first = torch.utils.data.Subset(whole["train"], range(25))
    return {"train": first, "val": items[25:], "test": unlabelled}


def test_subsets_dicts_and_an_unlabelled_split_keep_the_classes(tmp_path):
    _, names, found = read(OwnDataset(subsets, side=4), lay_out(tmp_path, ["train", "test"]))
    assert (names, sizes(found)) == (tuple(SHADES), {"train": 25, "test": 5})
    assert_labelled_rightly(found)


class Noise(list):
    def __getitem__(self, index):
        return torch.rand(3, 4, 4), index


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        (Noise([0, 1]), "Leave out random transforms"),
        ([(-torch.ones(3, 4, 4), 0)], "Leave out Normalize"),
        ([torch.ones(3, 4, 4)], "an image and its label"),
        ([(np.ones((4, 4), np.int32), 0)], "must be uint8"),
        ([(torch.ones(8, 8, 3), 0)], "channels first"),
        (iter([]), "needs a length"),
        ({"train": [], "val": [], "dev": []}, "several validation sets among train, val, dev"),
    ],
)
def test_a_wrong_dataset_is_named(tmp_path, dataset, message):
    with pytest.raises(Mistake, match=message):
        OwnDataset(lambda root: dataset).prepare(tmp_path)


def test_own_data_runs_on_a_folder_and_moving_it_reruns_nothing(lab):
    assert len(lab.plan("own_data", dry_run=True).manifest.cells) == 6
    with pytest.raises(Mistake, match=r"there is no .*images\.\nThis space takes --set images"):
        lab.plan("own_data")
    lay_out(lab.folder / "pets")
    small = {"side": 8, "epochs": 1}
    lab.run("own_data", set={"images": f"{lab.folder / 'pets'}", **small}, seeds=1)
    assert len(lab.selected("own_data", "negative_accuracy", "batch_norm", "negatives")) == 6
    assert analysis.verdicts("own_data", lab.results)["id"].to_list() == ["C1", "C2"]
    shutil.move(lab.folder / "pets", lab.folder / "data" / "moved")
    assert "6 done" in lab.run("own_data", set={"images": "moved", **small}, seeds=1)
