"""The one step that settles where a path's labels are, or asks, and hands it to its reader."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from study import Mistake
from study.spec.errors import unknown
from study.spec.wording import count, some
from trainables.data.imagenet import KAGGLE, KAGGLE_LABELS, kaggle_validation
from trainables.data.pictures import files_in, is_picture, pictures_in
from trainables.data.user.finding import Finder
from trainables.data.user.layout.columns import settle_columns
from trainables.data.user.layout.folders import settle_class_folders
from trainables.data.user.layout.joins import Lists
from trainables.data.user.layout.label_files import LabelFiles, is_held_out, tables_among
from trainables.data.user.layout.masks import masks_among
from trainables.data.user.layout.rivals import folders_suffice
from trainables.data.user.layout.sheets import SUFFIXES
from trainables.data.user.readers.label_file import read_label_file
from trainables.data.user.readers.npz import npz_shards
from trainables.data.user.readers.parquet import holds_pictures, parquet_shard
from trainables.data.user.readers.paths import matching, read_paths
from trainables.data.user.readers.shards import read_shards
from trainables.data.user.splits import (
    SPLITS,
    left_out,
    lists_splits,
    one_name_a_split,
    split_of_table,
    splits_meant,
)
from trainables.data.user.table import Options, PictureTable

SHARD = re.compile(r"([-_/](part[-_]?)?\d+(-of-\d+(-[0-9a-f]+)?)?)?\.parquet$", re.IGNORECASE)


def settle(path: Path, options: Options) -> PictureTable:
    files = [path] if path.is_file() else files_in(path)
    pictures = list(filter(is_picture, files))
    shards = [file for file in files if file.suffix.lower() == ".parquet"]
    archives = [file for file in files if file.suffix.lower() == ".npz"]
    # A folder from Hugging Face may have an illustration, and class folders a stray table.
    if len({file.parent for file in pictures}) < 2 and any(map(holds_pictures, shards)):
        table = _from_shards(path, shards, options)
    elif archives and not pictures:
        table = _from_shards(path, archives, options)
    else:
        table = _from_files(path, files, pictures, options)
    meant = {name.lower(): split for name, split in table.split_names.items()}
    if options.splits and not meant:
        raise Mistake("splits= needs a column called split, or {split} in layout=. It has neither.")
    if (unused := options.splits.keys() - meant) and meant.keys() - options.splits:
        raise unknown("split in splits=", min(unused), table.split_names)
    if any(SPLITS.get(name) != split or not split for name, split in meant.items()):
        told = (f"{name} is {split or 'left out'}" for name, split in table.split_names.items())
        table.notes.append(f"Of its splits, {', '.join(told)}.")
    return table


def _from_shards(top: Path, files: list[Path], options: Options) -> PictureTable:
    """As in `data/train-00000-of-00002.parquet` and `default/train/0000.parquet`."""
    if options.layout or options.tables:
        raise Mistake(f"layout= and tables= are for picture files, unlike {files[0].name}.")
    sets = {file: SHARD.sub("", file.relative_to(top).as_posix()) for file in files}
    splits = one_name_a_split(sets.values(), str(top))
    named = {file: splits[name] for file, name in sets.items() if name in splits}
    if files[0].suffix.lower() == ".parquet":
        shards = [parquet_shard(file, named.get(file, "train"), options) for file in named or files]
    elif named or len(files) == 1:
        shards = [s for f in named or files for s in npz_shards(f, named.get(f, "train"), options)]
    else:
        raise Mistake(f"{top} has several sets: {some([*sets.values()], 4)}. Give one's path.")
    table = read_shards(shards, options)
    table.files = files
    table.notes += left_out([file.name for file in files if named and file not in named])
    return table


def _from_files(
    path: Path, files: list[Path], pictures: list[Path], options: Options
) -> PictureTable:
    by_pattern = "{label}" in (options.layout or "")
    if path.is_file() + bool(options.tables) + by_pattern > 1:
        raise Mistake("give only one of a table as the path, tables=, and {label} in layout=.")
    if path.is_file():
        return _from_file(path, options)
    kinds = Counter(file.suffix.lower() or "no suffix" for file in files if not is_picture(file))
    others = ", ".join(f"{kind} ({number:,})" for kind, number in kinds.most_common(5))
    if not pictures:
        raise Mistake(f"{path} has no pictures, and {others or 'no file'}. Unpack any archive.")
    pictures, notes = _examples(path, pictures, options.layout)
    finder = Finder(path, lambda: pictures, only=bool(options.layout))
    if (path / KAGGLE).is_dir() and options == Options(classes=options.classes):
        table = _from_kaggle(path)
    elif by_pattern:
        needed = tables_among(path, files) if options.splits or options.attributes else []
        lists = Lists(needed, finder, options)
        table = lists.completed(_from_pattern(path, pictures, options), lists.with_splits)
    else:
        table = _from_folder(files, finder, options)
    table.files, table.probed = list(dict.fromkeys([*files, *table.files])), finder.probed
    table.notes += notes
    if others:
        table.notes.append(f"Files that are not taken for pictures: {others}.")
    return table


def _from_file(path: Path, options: Options) -> PictureTable:
    if path.suffix.lower() not in SUFFIXES:
        raise Mistake(
            f"{path} must be a folder, or a file that ends in {', '.join(SUFFIXES)} or .npz. "
            "Unpack an archive, and save a workbook as CSV."
        )
    top, layout = path.parent, options.layout
    below = cache(lambda: pictures_in(top))
    finder = Finder(top, lambda: _examples(top, below(), layout)[0], only=bool(layout))
    beside = tables_among(top, sorted(filter(Path.is_file, top.glob("*"))))
    joins = options.splits or options.attributes or any(map(lists_splits, beside))
    lists = Lists([path.name, *(beside if joins else ())], finder, options, path.name)
    if path.name in lists.faults:
        raise lists.faults[path.name]
    sheet = settle_columns(lists.sheets[path.name], options)
    table = read_label_file(sheet, finder, options, split_of_table(path.name), alone=True)
    table.files += [top / name for name in lists.sheets]
    lists.completed(table, list(filter(lists_splits, lists.with_splits)))
    table.probed, table.searched = finder.probed, below() if below.cache_info().currsize else None
    held_out = [other.name for other in sorted(top.glob("*")) if is_held_out(other.name)]
    if table.splits == {"train"} and held_out and path.name not in held_out:
        table.notes.append(
            f"Not read as a split: {some(held_out, 2)}. To read all splits, give the folder."
        )
    return table


def _from_kaggle(top: Path) -> PictureTable:
    """Its other lists number the pictures, or name only those that have boxes."""
    train = top / KAGGLE / "train"
    fields = {p: {"label": p.parent.name, "split": "train"} for p in pictures_in(train)}
    for label, paths in kaggle_validation(top / KAGGLE_LABELS, top / KAGGLE / "val").items():
        fields |= {path: {"label": label, "split": "val"} for path in paths}
    table = read_paths(top, fields, SPLITS)
    table.notes = [f"Read as Kaggle's ImageNet, with validation labels from {KAGGLE_LABELS}."]
    return table


def _from_pattern(top: Path, pictures: list[Path], options: Options) -> PictureTable:
    if options.label_column:
        raise Mistake("give only one of label_column= and {label} in layout=.")
    fields = matching(top, pictures, layout := str(options.layout))
    labels = {found["label"].lower() for found in fields.values()}
    if len(labels) > 1 and labels <= {*SPLITS}:
        raise Mistake(f"In layout={layout!r}, {{label}} is {' or '.join(sorted(labels))}: a split.")
    if not (names := {found["split"] for found in fields.values() if "split" in found}):
        return read_paths(top, fields, {"": "train"})
    plain = one_name_a_split((n for n in names if n.lower() not in options.splits), str(top))
    others = [name for name in names if name.lower() in options.splits] if plain else names
    meant = splits_meant(others, options.splits, f"{{split}} in layout={layout!r}")
    table = read_paths(top, fields, {**plain, **meant})
    table.split_names, table.notes = {**plain, **meant}, left_out(sorted(names - {*plain, *meant}))
    return table


def _from_folder(files: list[Path], finder: Finder, options: Options) -> PictureTable:
    """Class folders give the labels, unless a label file is asked for or adds to them."""
    top, pictures = finder.top, finder.pictures()
    try:
        folders, doubt = settle_class_folders(top, pictures, options.classes), None
    except Mistake as mistake:
        folders, doubt = PictureTable([], set()), mistake
    found = LabelFiles(files, finder, options, {*options.classes, *folders.labels})
    if (column := options.label_column or options.image_column) and not found.names:
        raise Mistake(f"{top} has no table to take the column {column!r} from.")
    is_asked = (options.tables and found.names) or (column and not found.tables)
    if not (is_asked or options.label_column):
        if doubt is None and folders_suffice(folders.by_file, found, files):
            if others := some(found.names, 3, " or "):
                folders.notes += [f"Folders give the labels. If {others} has them, give tables=."]
            return found.completed(folders, found.split_lists or found.with_splits)
        if doubt and not any(options.classes or not is_held_out(name) for name in found.tables):
            causes = [str(fault) for fault in found.faults.values()][:1]
            raise Mistake("\nBesides, ".join([*causes, str(doubt)]))
    table = found.joined(folders.by_file)
    table.notes += _not_taken(top, {*pictures} - {*table.files}, "for want of labels")
    others_too = [name for name in found.with_splits if options.splits or lists_splits(name)]
    return found.completed(table, found.split_lists or others_too)


def _examples(top: Path, pictures: list[Path], layout: str | None) -> tuple[list[Path], list[str]]:
    """The pictures that fit the layout and are no masks, and notes on the others."""
    fitting = list(matching(top, pictures, layout)) if layout else pictures
    masks = masks_among(top, fitting)
    notes = _not_taken(top, {*pictures} - {*fitting}, "by its layout")
    notes += _not_taken(top, masks, "as masks or thumbnails")
    return [path for path in fitting if path not in masks], notes


def _not_taken(top: Path, pictures: Iterable[Path], why: str) -> list[str]:
    if not (paths := [*pictures]):
        return []
    first = min(paths).relative_to(top).as_posix()
    return [f"Left out, {why}: {count(len(paths), 'picture')}, such as {first}."]
