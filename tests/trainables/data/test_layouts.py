"""Sets as they are downloaded: each is read as the clean one, or the launch asks."""

import json
import re

import numpy as np
import pytest
from PIL import Image

from study import Mistake
from tests.trainables.data.test_own_data import read, save, sizes
from trainables import OwnImages

SHADES = {"fern": 40, "moss": 120, "蕨": 200}
ROWS = [
    (split, label, f"{split[:2]}{shade}n{n}")
    for split, count in (("train", 5), ("test", 2))
    for label, shade in SHADES.items()
    for n in range(count)
]
TRAINING, BOTH = {"train": 12, "test": 3}, {"train": 15, "test": 6}


def lay_out(top, path, tables=None, splits=("train",)):
    """`tables` gives each file's header, and how it spells a row."""
    rows = [{"split": s, "label": label, "name": name} for s, label, name in ROWS if s in splits]
    for number, row in enumerate(rows):
        save(top / path.format(**row), SHADES[row["label"]], number)
    for name, (header, line) in (tables or {}).items():
        for table in {name.format(**row) for row in rows}:
            listed = [row for row in rows if name.format(**row) == table]
            lines = [line(**row) if callable(line) else line.format(**row) for row in listed]
            (top / table).parent.mkdir(exist_ok=True)
            (top / table).write_text("\n".join([*filter(None, [header]), *lines]), "utf-8")
    return top


def checked(top, **options):
    prepared, names, found = read(OwnImages(top, side=8, **options), top)
    assert names == tuple(SHADES)
    assert all(SHADES[name] == shade for rows in found.values() for name, shade, _ in rows)
    return sizes(found), prepared.summary


def one_hot(label, name, **_):
    return ", ".join([f"{name}.png", *(str(int(kind == label)) for kind in SHADES)])


def as_json(label, name, **_):
    return json.dumps({"file_name": f"{name}.png", "label": label})


@pytest.mark.parametrize(
    ("path", "tables", "expected"),
    [
        ("seg_{split}/seg_{split}/{label}/{name}.png", None, BOTH),
        ("archive/data/{label}/{name}.png", None, TRAINING),
        (
            "all pictures/{name}.png",
            {"train.txt": ("", "all pictures/{name}.png {label}")},
            TRAINING,
        ),
        ("train/{name}.png", {"labels.csv": ("id,species", "{name},{label}")}, TRAINING),
        ("img/{name}.png", {"x.csv": ("path;class", "C:\\me\\img\\{name}.PNG;{label}")}, TRAINING),
        (
            "{split}/{name}.png",
            {"{split}/_classes.csv": ("filename, fern, moss, 蕨", one_hot)},
            BOTH,
        ),
        ("{split}/{name}.png", {"{split}/metadata.jsonl": ("", as_json)}, BOTH),
        ("images/{name}.png", {"meta/{split}.txt": ("", "{name}.png\t{label}")}, BOTH),
    ],
)
def test_a_download_is_read_as_the_clean_set(tmp_path, path, tables, expected):
    lay_out(tmp_path / "set", path, tables, ["train", "test"][: 1 + (expected == BOTH)])
    assert checked(tmp_path / "set")[0] == expected


def test_pictures_to_predict_and_masks_are_named_and_left_out(tmp_path):
    top = lay_out(
        tmp_path / "set", "seg_{split}/{label}/images/{name}.png", None, ["train", "test"]
    )
    for _, label, name in ROWS:
        save(top / "seg_train" / label / "masks" / f"{name}.png", 255)
        save(top / "seg_pred" / f"{name}.png", 0)
    found, summary = checked(top)
    assert (found, "masks" in summary, "seg_pred" in summary) == (BOTH, True, True)


@pytest.mark.parametrize(
    ("paths", "layout"),
    [
        (["drawn/{label}/{name}.png", "shot/{label}/{name}.png"], "*/{label}/*"),
        (["{label}_{name}.png"], "{label}_*"),
    ],
)
def test_an_ambiguous_layout_names_the_option_that_settles_it(tmp_path, paths, layout):
    for path in paths:
        lay_out(tmp_path / "set", path.replace("_{name}", "_x{name}"))
    with pytest.raises(Mistake) as asked:
        checked(tmp_path / "set")
    assert f'layout="{layout}"' in str(asked.value)
    assert sum(checked(tmp_path / "set", layout=layout)[0].values()) == 15 * len(paths)


def test_twelve_bit_values_are_scaled_once_for_the_whole_set(tmp_path):
    for _, label, name in ROWS[:15]:
        (folder := tmp_path / "set" / label).mkdir(parents=True, exist_ok=True)
        value = round(SHADES[label] * 4095 / 255)
        Image.fromarray(np.full((8, 8), value, np.uint16)).save(folder / f"{name}.png")
    assert "4,095 is white" in checked(tmp_path / "set")[1]
    Image.fromarray(np.full((8, 8), 60_000, np.uint16)).save(folder / "stuck.png")
    with pytest.raises(Mistake, match=r"half of them at most 1,927\. Say which value is white"):
        checked(tmp_path / "set")
    found = read(OwnImages(tmp_path / "set", white=4095), tmp_path)[2]
    assert {shade for _, shade, _ in found["train"]} == {*SHADES.values(), 255}


def test_a_turned_photograph_with_a_mistyped_tag_is_set_upright(tmp_path):
    top, exif = lay_out(tmp_path / "set", "{label}/{name}.png"), Image.Exif()
    exif[0x0112], exif[0x0131] = 3, "72 dpi"
    # The software's tag, which is text, becomes that of the resolution.
    mistyped = exif.tobytes().replace(b"\x01\x31", b"\x01\x1a")
    pixels = np.zeros((16, 16, 3), np.uint8)
    pixels[8:] = SHADES["fern"]
    Image.fromarray(pixels).save(top / "fern" / "a.jpg", exif=mistyped, quality=100)
    assert sum(checked(top)[0].values()) == 16


def relabelled(top, label):
    """A table whose first fern has another label."""
    table = lay_out(top, "{name}.png", {"a.csv": ("path,label", "{name}.png,{label}")}) / "a.csv"
    text = table.read_text("utf-8")
    table.write_text(text.replace("0.png,fern", f"0.png,{label}"), "utf-8")
    return table


@pytest.mark.parametrize(
    ("label", "message"),
    [("FERN", "'FERN' and 'fern'"), ("fern.", "'fern' and 'fern.'"), ("fern|moss", "several")],
)
def test_a_label_that_may_be_a_slip_is_a_question(tmp_path, label, message):
    table = relabelled(tmp_path, label)
    with pytest.raises(Mistake, match=f"{message}.* give as_spelled=True"):
        OwnImages(table).prepare(tmp_path)
    assert {*read(OwnImages(table, as_spelled=True), tmp_path)[1]} == {*SHADES, label}


def test_folders_side_by_side_are_classes_however_alike(tmp_path):
    for name in ("train/ski", "train/ski.", "train/mask", "train/ski mask", "test/mask"):
        save(tmp_path / name / "a.png", 0)
    assert len(read(OwnImages(tmp_path), tmp_path)[1]) == 4
    save(tmp_path / "test" / "mask_" / "a.png", 0)
    with pytest.raises(Mistake, match="'mask' and 'mask_'"):
        OwnImages(tmp_path).prepare(tmp_path)


@pytest.mark.parametrize(
    "error",
    ["#DIV/0!", "#REF!", "#NAME?", "#WERT!", "#¡VALOR!", "#ЗНАЧ!", "#NV", "Err:502", "####"],
)
def test_a_spreadsheets_error_is_no_class(tmp_path, error):
    with pytest.raises(Mistake, match=f"label of tr40n0.png is {re.escape(error)}, which is a"):
        OwnImages(relabelled(tmp_path, error), as_spelled=True).prepare(tmp_path)


def test_nor_is_it_an_attributes_value_and_other_labels_may_have_a_hash(tmp_path):
    top = lay_out(tmp_path, "{name}.png", {"a.csv": ("path,label,at", "{name}.png,#{label},#N/A")})
    assert read(OwnImages(top), top)[1] == tuple(f"#{name}" for name in SHADES)
    with pytest.raises(Mistake, match=r"the at of tr\w+.png is #N/A"):
        OwnImages(top, attributes=["at"]).prepare(top)


@pytest.mark.parametrize("suffix", ["cls", "json", "txt"])
def test_a_label_file_beside_each_picture_is_a_question(tmp_path, suffix):
    top = lay_out(tmp_path / "set", "{label}/{name}.png")
    clean = OwnImages(top).prepare(top).fingerprint
    for path in list(top.glob("*/*.png")):
        path.with_suffix(f".{suffix}").write_text(path.stem[-1])
    with pytest.raises(Mistake, match=rf'fern/tr40n0\.{suffix}.* give layout="{{label}}/\*"'):
        checked(top)
    assert OwnImages(top, layout="{label}/*").prepare(top).fingerprint == clean


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"a.csv": ("path,y,split", "{name}.png,{label},7")}, {}, "Unknown split '7'"),
        ({"a.csv": ("path,z", "{name}.png,{label}")}, {}, "has no column 'y', only path, z"),
        ({"a.csv": ("path,y", "{name}.png,{label}")}, {"image_column": "file"}, "called 'file'"),
        ({}, {}, "no table to take the column 'y' from"),
        ({}, {"layout": "{label}/*"}, "only one of label_column= and {label}"),
        (
            {
                "train.csv": ("path,z", "{name}.png,{label}"),
                "test.csv": ("path,y", "{name}.png,{label}"),
            },
            {},
            "train.csv has no column 'y'",
        ),
    ],
)
def test_class_folders_never_stand_in_for_a_named_column(tmp_path, tables, options, message):
    top = lay_out(tmp_path / "set", "{label}/{name}.png", tables)
    with pytest.raises(Mistake, match=message):
        checked(top, label_column="y", **options)


@pytest.mark.parametrize("path", ["{name}.png", "{label}/{name}.png"])
def test_a_label_file_in_gbk_is_refused_by_name(tmp_path, path):
    top = lay_out(tmp_path / "set", path)
    rows = (f"{name}.png,{'猫狗'[number % 2]}" for number, (*_, name) in enumerate(ROWS))
    (top / "labels.csv").write_text("\n".join(["path,label", *rows]), "gbk")
    with pytest.raises(Mistake, match=r"labels\.csv is not text in .* Save it as UTF-8"):
        checked(top)
