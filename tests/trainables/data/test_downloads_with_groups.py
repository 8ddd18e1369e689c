"""Sets with attributes, numbered splits and joined lists, laid out as the benchmarks are."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from study import Mistake
from tests.trainables.data.test_own_data import save
from trainables import OwnImages

NUMBERS = range(24)
SPLITS = ("train", "validation", "test")


def y(n):
    return n // 12


def split(n):
    return (0, 0, 1, 2, 2, 2)[n % 6]


def place(n):
    return ("land", "water")[n % 5 > 2]


def write(top, name, header, line):
    (top / name).parent.mkdir(parents=True, exist_ok=True)
    (top / name).write_text("\n".join([*filter(None, [header]), *map(line, NUMBERS)]) + "\n")


def lay_out(top, path):
    for n in NUMBERS:
        save(top / path(n), 0, n)
    return top


def rows(path, **options):
    """By each picture's number: its class, its split and its attributes."""
    source = OwnImages(path, side=4, **options)
    data = {source: source.prepare(path)}
    names = source.class_names(data)
    return {
        int(image[2, 0, 0]): (names[label], side, *(c[row] for c in arrays.attributes.values()))
        for side, arrays in source.open(data).items()
        for row, (image, label) in enumerate(zip(arrays.images, arrays.labels, strict=True))
    }


def summary(path, **options):
    return OwnImages(path, side=4, **options).prepare(path).summary


EXPECTED = {n: (str(y(n)), SPLITS[split(n)], place(n)) for n in NUMBERS}


def bird(n):
    return f"00{n // 6}.kind/b{n}.png"


@pytest.fixture
def birds(tmp_path):
    header = "img_id,img_filename,y,split,place"
    write(tmp_path, "metadata.csv", header, lambda n: f"{n},{bird(n)},{y(n)},{split(n)},{place(n)}")
    return lay_out(tmp_path, bird)


@pytest.mark.parametrize("inner", ["", "metadata.csv"])
def test_waterbirds_has_its_labels_splits_and_places(birds, inner):
    options = {"label_column": "y", "attributes": ["place"]}
    assert rows(birds / inner, **options) == EXPECTED
    said = summary(birds / inner, **options)
    assert "0 is train, 1 is validation, 2 is test" in said
    assert "place: land (15), water (9)" in said


@pytest.mark.parametrize("options", [{}, {"attributes": ["place"]}])
def test_folders_beside_a_table_with_other_labels_are_a_question(birds, options):
    with pytest.raises(Mistake, match=r'different classes. Give .* or layout="\{label\}/\*"'):
        rows(birds, **options)
    by_folder = rows(birds, layout="{label}/*", attributes=["place"])
    assert by_folder == {n: (bird(n)[:8], *EXPECTED[n][1:]) for n in NUMBERS}


@pytest.mark.parametrize("header", ["file,photographer,camera", "file,x,y"])
def test_a_table_that_has_no_labels_leaves_the_folders_alone(tmp_path, header):
    clean = rows(lay_out(tmp_path, bird))
    write(tmp_path, "meta.csv", header, lambda n: f"{bird(n)},{n % 2},{n % 3}")
    assert rows(tmp_path) == clean


def test_an_id_is_not_taken_for_a_numbered_pictures_name(tmp_path):
    header = "img_id,img_filename,y,split,place"
    write(tmp_path, "a.csv", header, lambda n: f"{n + 1},{n}.png,{y(n)},{split(n)},{place(n)}")
    lay_out(tmp_path, "{}.png".format)
    assert rows(tmp_path, label_column="y", attributes=["place"]) == EXPECTED


def test_splits_says_what_any_value_means(birds):
    found = rows(birds, label_column="y", splits={0: "test", "1": None, 2.0: "train"})
    assert found == {n: (str(y(n)), SPLITS[2 - split(n)]) for n in NUMBERS if split(n) != 1}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"splits": {0: "train", 1: "test"}}, "Unknown split '2'"),
        ({"splits": {0: "trian"}}, "Did you mean 'train'"),
        ({"splits": ["train", "test"]}, "a mapping"),
        ({"attributes": ["plaice"]}, "has the column 'plaice'. They have img_id, y, split, place"),
        ({"attributes": ["label"]}, "other than label"),
        ({"layout": "{a}/{a}"}, "each {word} once"),
    ],
)
def test_a_wrong_option_is_named(birds, options, message):
    with pytest.raises(Mistake, match=message):
        rows(birds, label_column="y", **options)


def test_splits_is_never_ignored(tmp_path):
    with pytest.raises(Mistake, match="splits= needs a column"):
        rows(lay_out(tmp_path, bird), splits={0: "train"})
    write(tmp_path, "a.csv", "path,label,split", lambda n: f"{bird(n)},{y(n)},{SPLITS[split(n)]}")
    with pytest.raises(Mistake, match="Did you mean 'validation'"):
        rows(tmp_path / "a.csv", splits={"valiation": "train"})


def test_splits_that_class_folders_lack_are_a_question(tmp_path):
    clean = rows(lay_out(tmp_path, lambda n: f"{y(n)}/{n}.png"))
    line = "{0}/{1}.png,{0},{2}".format
    write(tmp_path, "a.csv", "path,label,split", lambda n: line(y(n), n, SPLITS[split(n)]))
    with pytest.raises(Mistake, match=r'tables="a.csv" for those splits, or layout="\{label\}/\*"'):
        rows(tmp_path)
    assert rows(tmp_path, layout="{label}/*") == clean
    assert rows(tmp_path, tables="a.csv") == {n: row[:2] for n, row in EXPECTED.items()}


@pytest.mark.parametrize("by_file", [False, True])
@pytest.mark.parametrize(
    ("suffix", "gap", "headers"),
    [
        ("csv", ",", ["image_id,Blond,Young", "image_id,partition"]),
        ("txt", "  ", ["24\nBlond Young", ""]),
    ],
)
def test_celeba_joins_its_lists_and_keeps_minus_one(tmp_path, suffix, gap, headers, by_file):
    def line(n, *cells):
        return gap.join([f"{n + 1:06d}.png", *map(str, cells)])

    lay_out(tmp_path, lambda n: f"faces/{n + 1:06d}.png")
    write(tmp_path, f"list_attr.{suffix}", headers[0], lambda n: line(n, 2 * y(n) - 1, n % 2 or -1))
    write(tmp_path, f"list_eval_partition.{suffix}", headers[1], lambda n: line(n, split(n)))
    write(tmp_path, "identity.txt", "", lambda n: line(n, n // 3))
    path = tmp_path / f"list_attr.{suffix}" if by_file else tmp_path
    assert rows(path, label_column="Blond", attributes=["Young", "identity"]) == {
        n: (str(2 * y(n) - 1), SPLITS[split(n)], str(n % 2 or -1), str(n // 3)) for n in NUMBERS
    }
    assert "2 classes: -1, 1" in summary(path, label_column="Blond")


@pytest.mark.parametrize("tables", [None, "*.txt"])
@pytest.mark.parametrize("name", [bird, "b{}.png".format, "{}.png".format])
def test_cub_joins_its_lists_by_an_id_and_asks_which_split_is_training(tmp_path, name, tables):
    lay_out(tmp_path / "images", name)
    write(tmp_path, "images.txt", "", lambda n: f"{n + 1} {name(n)}")
    write(tmp_path, "image_class_labels.txt", "", lambda n: f"{24 - n} {(23 - n) // 6 + 1}")
    write(tmp_path, "train_test_split.txt", "", lambda n: f"{n + 1} {n % 2} ")
    if not tables:
        write(tmp_path, "bounding_boxes.txt", "", lambda n: f"{n + 1} 1.0 {n}.0 {n % 2}.0 9.0")
    if name is bird and not tables:
        (tmp_path / "classes.txt").write_text("".join(f"{n + 1} 00{n}.kind\n" for n in range(4)))
    with pytest.raises(Mistake, match=r'either may be training.*splits=\{1: "train", 0: "test"\}'):
        rows(tmp_path, tables=tables)
    by_folder = name is bird and not tables
    assert rows(tmp_path, tables=tables, splits={1: "train", 0: "test"}) == {
        n: (bird(n)[:8] if by_folder else str(n // 6 + 1), ("test", "train")[n % 2])
        for n in NUMBERS
    }


def test_calling_every_split_training_reads_a_set_as_if_it_had_none(tmp_path):
    clean = rows(lay_out(tmp_path, bird))
    write(tmp_path, "partition.txt", "", lambda n: f"{bird(n)} {split(n)}")
    assert rows(tmp_path) != clean == rows(tmp_path, splits=dict.fromkeys(range(3), "train"))


def test_split_folders_are_no_classes(tmp_path):
    lay_out(tmp_path, lambda n: f"{place(n)}/{SPLITS[split(n)]}/{y(n)}/{n}.png")
    with pytest.raises(Mistake, match="test or train or validation: a split"):
        rows(tmp_path, layout="{place}/{label}/*")


def test_a_stray_cell_or_column_changes_neither_signs_nor_splits(tmp_path):
    lay_out(tmp_path, "{}.png".format)
    write(tmp_path, "attr.csv", "file,a,b", lambda n: f"{n}.png,{2 * y(n) - 1 if n else 'NaN'},1")
    write(tmp_path, "partition.csv", "file,partition,note", lambda n: f"{n}.png,{split(n)},x")
    expected = {n: (str(2 * y(n) - 1), SPLITS[split(n)]) for n in NUMBERS[1:]}
    assert rows(tmp_path, label_column="a") == expected
    write(
        tmp_path,
        "partition.csv",
        "file,partition",
        lambda n: f"{n}.png,{split(n) if n != 3 else '?'}",
    )
    with pytest.raises(Mistake, match=r"partition.csv: Unknown split '\?'"):
        rows(tmp_path, label_column="a")


def test_lists_that_disagree_are_named(tmp_path):
    lay_out(tmp_path, bird)
    write(tmp_path, "a_split.csv", "path,split", lambda n: f"{bird(n)},{split(n)}")
    write(tmp_path, "b_split.csv", "path,split", lambda n: f"{bird(n)},{2 - split(n)}")
    with pytest.raises(Mistake, match=r"a_split.csv, b_split.csv give .* different splits"):
        rows(tmp_path)
    assert rows(tmp_path, tables="a_split.csv")[0] == ("000.kind", "train")


def test_other_names_in_a_layout_are_attributes(tmp_path):
    lay_out(tmp_path, lambda n: f"{split(n)}/{place(n)}/{y(n)}/{n}.png")
    assert rows(tmp_path, layout="{split}/{place}/{label}/*") == EXPECTED
    by_place = rows(
        tmp_path, layout="*/{split}/{label}/*", splits={"land": "train", "water": "test"}
    )
    assert by_place == {n: (str(y(n)), SPLITS[2 * (place(n) == "water")]) for n in NUMBERS}


def test_a_slip_in_an_attribute_makes_no_group_of_its_own(birds):
    table = birds / "metadata.csv"
    table.write_text(table.read_text().replace("water", "Water", 1))
    with pytest.raises(Mistake, match=r"values of place differ only .* 'Water' and 'water'"):
        rows(birds, label_column="y", attributes=["place"])


def test_an_edited_attribute_is_read_again_and_moves_no_picture(birds):
    def fingerprint(**options):
        return OwnImages(birds, label_column="y", **options).prepare(birds).fingerprint

    before, table = fingerprint(attributes=["place"]), birds / "metadata.csv"
    table.write_text(table.read_text().replace("water", "land", 1))
    after = fingerprint(attributes=["place"])
    assert before != after
    assert before[:16] == after[:16] == fingerprint()


def test_parquet_has_numbered_splits_attributes_and_signs(tmp_path):
    columns = {
        "image": [save(tmp_path / "a.png", 0, n).read_bytes() for n in NUMBERS],
        "y": [2 * y(n) - 1 for n in NUMBERS],
        "split": list(map(split, NUMBERS)),
        "place": list(map(place, NUMBERS)),
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert rows(tmp_path / "a.parquet", label_column="y", attributes=["place"]) == {
        n: (str(2 * y(n) - 1), *EXPECTED[n][1:]) for n in NUMBERS
    }


def arrays(numbers, shape=(5, 5, 3)):
    return np.array([np.full(shape, n, np.uint8) for n in numbers])


@pytest.mark.parametrize("shape", [(5, 5), (5, 5, 3), (3, 5, 5)])
@pytest.mark.parametrize("keys", [("{}_images", "{}_labels"), ("x_{}", "y_{}")])
def test_npz_as_medmnist_and_keras_store_it(tmp_path, keys, shape):
    stored = {}
    for number, name in enumerate(["train", "val", "test"]):
        taken = [n for n in NUMBERS if split(n) == number]
        stored[keys[0].format(name)] = arrays(taken, shape)
        stored[keys[1].format(name)] = np.array([[y(n)] for n in taken], np.uint8)
        stored[f"{name}_place"] = np.array(list(map(place, taken)))
    np.savez_compressed(tmp_path / "set.npz", **stored)
    assert rows(tmp_path / "set.npz", attributes=["place"]) == EXPECTED
    assert rows(tmp_path, attributes=["place"]) == EXPECTED


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"images": arrays([0, 1]), "labels": np.ones((2, 14))}, "one label for each picture"),
        ({"images": arrays([0, 1], (9, 9, 9)), "labels": [0, 1]}, r"shaped \(9, 9, 9\)"),
        ({"images": arrays([0, 1]), "labels": [0, 1, 1]}, "images has 2 rows, and labels 3"),
        ({"arr_0": arrays([0, 1]), "arr_1": [0, 1]}, "only arr_0, arr_1. Name yours with image_c"),
        ({"images": arrays([0]), "labels": np.array([{}])}, "cannot be read as NumPy arrays"),
    ],
)
def test_a_wrong_npz_is_named(tmp_path, stored, message):
    np.savez(tmp_path / "set.npz", **stored)
    with pytest.raises(Mistake, match=message):
        rows(tmp_path / "set.npz")


def test_a_no_break_space_makes_no_class_of_its_own(tmp_path):
    def fingerprint(gap):
        write(tmp_path, "a.csv", "path,label", lambda n: f"{bird(n)},big{gap(n)}{'cat' * y(n)}s")
        return OwnImages(tmp_path / "a.csv").prepare(tmp_path).fingerprint

    lay_out(tmp_path, bird)
    assert fingerprint(lambda n: ("\xa0", " ", "\u202f", " \u200b")[n % 4]) == fingerprint(
        lambda n: " "
    )


def faces(top, spell=str):
    lay_out(top, lambda n: f"img/{n:06d}.png")
    write(top, "list_eval_partition.txt", "", lambda n: f"{n:06d}.png {spell(split(n))}")
    signs = (-1, 1, 1, -1)
    line = "{:06d}.png {} {}".format
    write(top, "attr.txt", "24\nBlond Male", lambda n: line(n, *map(spell, signs[n % 3 :][:2])))
    return {"label_column": "Blond", "attributes": ["Male"]}


WIDE = {ord(char): ord(char) + 0xFEE0 for char in "-.0123456789"}


@pytest.mark.parametrize(
    "spell",
    [
        lambda n: str(n).replace("-", "\N{MINUS SIGN}"),
        lambda n: str(n).replace("-", "\N{EN DASH}"),
        lambda n: f"{n:.1f}".translate(WIDE),
    ],
)
def test_numbers_in_other_characters_read_like_clean_ones(tmp_path, spell):
    clean = rows(tmp_path / "clean", **faces(tmp_path / "clean"))
    assert rows(tmp_path / "odd", **faces(tmp_path / "odd", spell)) == clean


def test_a_label_in_other_characters_is_no_class_of_its_own(tmp_path):
    lay_out(tmp_path, bird)
    odd = {0: "0".translate(WIDE), 1: "\N{MINUS SIGN}1", 2: "n/a"}
    write(tmp_path, "a.csv", "path,label", lambda n: f"{bird(n)},{odd.get(n, y(n))}")
    labels = {n: label for n, (label, _) in rows(tmp_path / "a.csv").items()}
    assert labels == {n: str(y(n)) for n in NUMBERS if n not in (1, 2)}
    # Spelled one way throughout, the names stay, as they enter the ids of released trials.
    write(tmp_path, "a.csv", "path,label", lambda n: f"{bird(n)},{str(y(n)).translate(WIDE)}")
    assert {label for label, _ in rows(tmp_path / "a.csv").values()} == {*"01".translate(WIDE)}


@pytest.mark.parametrize("content", ["", "\ufeff\r\n", "image_id,partition\n"])
@pytest.mark.parametrize("given", ["", "attr.txt"])
def test_an_empty_list_of_splits_is_refused_by_name(tmp_path, content, given):
    options = faces(tmp_path)
    (tmp_path / "list_eval_partition.txt").write_text(content)
    with pytest.raises(Mistake, match=r"list_eval_partition\.txt gives no picture a split"):
        rows(tmp_path / given, **options)


@pytest.mark.parametrize("given", ["", "attr.txt"])
def test_tables_are_parsed_again_only_after_a_change(tmp_path, monkeypatch, given):
    options, picture = faces(top := tmp_path / "set"), top / "img/000005.png"
    whole = rows(top / given, **options)
    with monkeypatch.context() as patch:
        patch.delattr(OwnImages, "table")
        assert rows(top / given, **options) == whole
    picture.rename(tmp_path / "aside")
    assert whole.keys() - rows(top / given, **options) == {5}
    (tmp_path / "aside").rename(picture)
    assert rows(top / given, **options) == whole
    write(top, "list_eval_partition.txt", "", lambda n: f"{n:06d}.png {2 - split(n)}")
    assert rows(top / given, **options)[0][1] == "test" != whole[0][1]


def test_a_picture_that_appears_outside_the_tables_folder_is_noticed(tmp_path):
    lay_out(tmp_path, bird)
    write(tmp_path, "lists/a.csv", "path,label", lambda n: f"../{bird(n)},{y(n)}")
    (tmp_path / bird(5)).unlink()
    assert 5 not in rows(tmp_path / "lists/a.csv")
    save(tmp_path / bird(5), 0, 5)
    assert 5 in rows(tmp_path / "lists/a.csv")
