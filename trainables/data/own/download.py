"""What a path holds, and whether its folders, its tables or its Parquet files have the labels."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

from study import Mistake
from study.spec.wording import some
from study.store.text import tidy
from trainables.data.own import layouts, parquet
from trainables.data.own.class_folders import read_class_folders, wrappers
from trainables.data.own.contents import Columns, Contents, Picture, not_taken
from trainables.data.own.finding import Finder
from trainables.data.own.masks import masks_among
from trainables.data.own.sheets import SUFFIXES
from trainables.data.own.splits import split_of_table
from trainables.data.own.table import read_table
from trainables.data.own.tables import Tables, joined, tables_in
from trainables.data.pictures import files_in, is_picture, pictures_in

SAYS_LABELS = re.compile(r"label|class|categor|target|train", re.IGNORECASE)


def read_download(
    path: Path, columns: Columns, layout: str | None, tables: str | None, known: Collection[str]
) -> Contents:
    """`known` are the classes of the set that this one tests, if any."""
    files = [path] if path.is_file() else files_in(path)
    pictures = list(filter(is_picture, files))
    shards = [file for file in files if file.suffix.lower() == ".parquet"]
    # A folder from Hugging Face may have an illustration, and class folders a stray table.
    if len({file.parent for file in pictures}) < 2 and any(map(parquet.holds_pictures, shards)):
        if layout or tables:
            raise Mistake("layout= and tables= are for picture files, but these are in Parquet.")
        return parquet.read_parquet(path, shards, columns)
    by_path = "{label}" in (layout or "")
    if path.is_file() + bool(tables) + by_path > 1:
        raise Mistake("give only one of a table as the path, tables=, and {label} in layout=.")
    if path.is_file():
        return _from_file(path, columns, layout)
    kinds = Counter(file.suffix.lower() or "no suffix" for file in files if not is_picture(file))
    others = ", ".join(f"{kind} ({number:,})" for kind, number in kinds.most_common(5))
    if not pictures:
        raise Mistake(f"{path} has no pictures, and {others or 'no file'}. Unpack any archive.")
    pictures, notes = _chosen(path, pictures, layout)
    if layout and by_path:
        contents = layouts.read_layout(path, pictures, layout)
    else:
        finder = Finder(path, lambda: pictures, only=bool(layout))
        found = Tables(tables_in(path, files, tables), finder, columns, every=bool(tables))
        contents = _from_folder(path, pictures, found, known)
    contents.files = sorted({*files, *contents.files})
    contents.notes += notes + [f"Files that are not taken for pictures: {others}."] * bool(others)
    return contents


def _chosen(top: Path, pictures: list[Path], layout: str | None) -> tuple[list[Path], list[str]]:
    fitting = list(layouts.matching(top, pictures, layout)) if layout else pictures
    masks = masks_among(top, fitting)
    notes = not_taken(top, {*pictures} - {*fitting}, "by its layout")
    notes += not_taken(top, masks, "as masks or thumbnails")
    return [path for path in fitting if path not in masks], notes


def _from_file(table: Path, columns: Columns, layout: str | None) -> Contents:
    if table.suffix.lower() not in SUFFIXES:
        raise Mistake(
            f"{table} must be a folder, or a file that ends in {', '.join(SUFFIXES)}. "
            "Unpack an archive, and save a workbook as CSV."
        )
    top = table.parent
    finder = Finder(top, lambda: _chosen(top, pictures_in(top), layout)[0], only=bool(layout))
    contents = joined(top, {table.name: read_table(table, finder, columns, alone=True)}, {})
    named = {split_of_table(path.name): path.name for path in sorted(top.glob("*"))}
    held_out = [named[split] for split in ("validation", "test") if split in named]
    if contents.splits == {"train"} and held_out and table.name not in held_out:
        contents.notes.append(
            f"Not read as a split: {some(held_out, 2)}. To read all splits, give the folder."
        )
    return contents


def _from_folder(
    top: Path, pictures: list[Path], tables: Tables, known: Collection[str]
) -> Contents:
    """Class folders give the labels, unless a table is asked for or adds to them."""
    try:
        folders = read_class_folders(top, pictures, known)
    except Mistake as doubt:
        tables.read(known)
        if tables.every or tables.has_training or (known and tables.listed):
            return tables.contents(pictures, {})
        causes = [str(fault) for fault in tables.faults.values()][:1]
        raise Mistake("\nBesides, ".join([*causes, str(doubt)])) from None
    placed = {top / picture.name: picture for picture in folders.pictures}
    tables.read({*known, *(picture.label for picture in placed.values())})
    if tables.every or (tables.columns.label and tables.listed):
        return tables.contents(pictures, placed)
    _require_agreement(top, placed, tables)
    if _add_a_split(top, pictures, placed, tables):
        return tables.contents(pictures, placed)
    if tables.names:
        folders.notes.append(
            f"Labels come from the folders. If {some(tables.names, 3, ' or ')} has them or the "
            "splits, give tables=."
        )
    return folders


def _add_a_split(
    top: Path, pictures: Sequence[Path], placed: dict[Path, Picture], tables: Tables
) -> bool:
    """Class folders that lie at the top and hold every listed picture are complete as they are."""
    listed = {path: one for own in tables.listed.values() for path, one in own.pictures.items()}
    covered = {"train", *(picture.split for picture in placed.values())}
    return any(picture.split not in covered for picture in listed.values()) and bool(
        listed.keys() - placed.keys() or wrappers([p.relative_to(top).parts for p in pictures])
    )


def _require_agreement(top: Path, placed: dict[Path, Picture], tables: Tables) -> None:
    """A table may call the classes by numbers, as long as it groups the pictures alike."""
    for name, own in tables.listed.items():
        both = sorted(own.pictures.keys() & placed.keys())
        pairs = {(placed[path].label, own.pictures[path].label) for path in both}
        ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
        differs = len(theirs) > 1 and not len(pairs) == len(ours) == len(theirs)
        training = sum(picture.split == "train" for picture in placed.values())
        # A table of photographers, or of a few corrections, is no rival.
        is_rival = own.heading is None or SAYS_LABELS.search(f"{Path(name).name} {own.heading}")
        if differs and is_rival and len(both) > training / 2:
            *folders, _ = map(tidy, placed[both[0]].name.split("/"))
            layout = layouts.suggested(folders, folders.index(placed[both[0]].label))
            raise Mistake(
                f"in {top}, {name} and the folders give the pictures different classes. Give "
                f"tables=\"{name}\" for the table's, or {layout} for the folders'."
            )
