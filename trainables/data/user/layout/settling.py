"""The one step that settles where a path's labels are, or asks, and hands it to its reader."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from study import Mistake
from study.spec.errors import unknown
from study.spec.wording import count, some
from study.store.text import NotText, find_column
from trainables.data.imagenet import KAGGLE, KAGGLE_LABELS, kaggle_validation
from trainables.data.pictures import files_in, is_picture, pictures_in
from trainables.data.user.finding import Finder
from trainables.data.user.layout.columns import possible_labels, settle_columns
from trainables.data.user.layout.folders import pattern_for, settle_class_folders, wrappers
from trainables.data.user.layout.joins import Sheets
from trainables.data.user.layout.label_files import LabelFiles, is_held_out, tables_among
from trainables.data.user.layout.masks import masks_among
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
from trainables.data.user.table import Options, Picture, PictureTable, plain_value

SAYS_LABELS = re.compile(r"label|class|categor|target|train| y$", re.IGNORECASE)
SHARD = re.compile(r"([-_/](part[-_]?)?\d+(-of-\d+(-[0-9a-f]+)?)?)?\.parquet$", re.IGNORECASE)
BESIDE_A_PICTURE = (".cls", ".label", ".json", ".txt")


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
    named = tables_among(path, files, options.tables)
    if (path / KAGGLE).is_dir() and options == Options(classes=options.classes):
        table = _from_kaggle(path)
    elif by_pattern:
        sheets = Sheets(named if options.splits or options.attributes else (), finder, options)
        table = _completed(_from_pattern(path, pictures, options), sheets, sheets.splits)
    else:
        sheets = Sheets([*named, *tables_among(path, files)], finder, options)
        table = _from_folder(path, pictures, files, named, sheets)
    table.files = sorted({*files, *table.files})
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
    finder = Finder(top, lambda: _examples(top, pictures_in(top), layout)[0], only=bool(layout))
    beside = tables_among(top, sorted(filter(Path.is_file, top.glob("*"))))
    joins = options.splits or options.attributes or any(map(lists_splits, beside))
    sheets = Sheets([path.name, *(beside if joins else ())], finder, options)
    if path.name in sheets.faults:
        raise sheets.faults[path.name]
    sheet = settle_columns(sheets.read[path.name], options)
    table = read_label_file(sheet, finder, options, split_of_table(path.name), alone=True)
    table.files += [top / name for name in sheets.names]
    _completed(table, sheets, filter(lists_splits, sheets.split_lists))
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
    if not (names := {found["split"] for found in fields.values() if "split" in found}):
        return read_paths(top, fields, {"": "train"})
    plain = one_name_a_split((n for n in names if n.lower() not in options.splits), str(top))
    others = [name for name in names if name.lower() in options.splits] if plain else names
    meant = splits_meant(others, options.splits, f"{{split}} in layout={layout!r}")
    table = read_paths(top, fields, {**plain, **meant})
    table.split_names, table.notes = {**plain, **meant}, left_out(sorted(names - {*plain, *meant}))
    return table


def _from_folder(
    top: Path, pictures: list[Path], files: list[Path], named: list[str], sheets: Sheets
) -> PictureTable:
    """Class folders give the labels, unless a label file is asked for or adds to them."""
    options = sheets.options
    try:
        folders, doubt = settle_class_folders(top, pictures, options.classes), None
    except Mistake as mistake:
        folders, doubt = PictureTable([], set()), mistake
    placed, found = folders.by_file, LabelFiles(named, sheets, {*options.classes, *folders.labels})
    if (column := options.label_column or options.image_column) and not named:
        raise Mistake(f"{top} has no table to take the column {column!r} from.")
    lists = [name for name in sheets.split_lists if name in named] or sheets.split_lists
    asked = (options.tables and found.names) or (column and not found.tables)
    if not (asked or options.label_column):
        if doubt is None:
            _require_agreement(top, placed, found, sheets)
            if not _adds_a_split(top, pictures, placed, found, options):
                table = _by_folders(top, folders, files, found, options)
                return _completed(table, sheets, lists or sheets.splits)
        elif not any(options.classes or not is_held_out(name) for name in found.tables):
            causes = [str(fault) for fault in found.faults.values()][:1]
            raise Mistake("\nBesides, ".join([*causes, str(doubt)]))
    table = found.joined(placed)
    table.notes += _not_taken(top, {*pictures} - {*table.files}, "for want of labels")
    return _completed(table, sheets, lists or (sheets.splits if options.splits else ()))


def _completed(table: PictureTable, sheets: Sheets, split_lists: Iterable[str]) -> PictureTable:
    """With the splits and attributes that lie elsewhere than its labels."""
    top, layout = sheets.finder.top, sheets.options.layout or ""
    if table.splits == {"train"} and not table.split_names:
        sheets.add_splits(table, list(split_lists))
    if names := [n for n in re.findall(r"\{(\w+)\}", layout) if n not in ("label", "split")]:
        rows = table.by_file
        table.rows = [
            rows[path]._replace(
                attributes={**rows[path].attributes, **{n: found[n] for n in names}}
            )
            for path, found in matching(top, list(rows), layout).items()
        ]
    for attribute in sheets.options.attributes:
        sheets.add_attribute(table, attribute)
    return table


def _by_folders(
    top: Path, folders: PictureTable, files: list[Path], found: LabelFiles, options: Options
) -> PictureTable:
    """Unless labels may lie where they could not be compared with the folders."""
    placed = folders.by_file
    beside = {f.with_suffix(""): f for f in files if f.suffix.lower() in BESIDE_A_PICTURE}
    paired = [path for path in placed if path.with_suffix("") in beside]
    if len(paired) > len(placed) / 2 and not folders.labels <= {*options.classes}:
        example = beside[paired[0].with_suffix("")].relative_to(top).as_posix()
        raise Mistake(
            f"in {top}, the pictures have files beside them, such as {example}. If those hold the "
            "labels, list the paths and labels in a CSV file, and give that. If the folders are "
            f"the classes, give {pattern_for(placed[paired[0]])}."
        )
    for name, fault in found.faults.items():
        if isinstance(fault, NotText) and SAYS_LABELS.search(Path(name).name):
            raise fault
    if found.names:
        folders.notes.append(
            f"Labels come from the folders. If {some(found.names, 3, ' or ')} has them, give "
            "tables=."
        )
    return folders


def _adds_a_split(
    top: Path,
    pictures: Sequence[Path],
    placed: dict[Path, Picture],
    found: LabelFiles,
    options: Options,
) -> bool:
    """Class folders that lie at the top and hold every listed picture are a set by themselves."""
    listed = {path: row for table in found.tables.values() for path, row in table.by_file.items()}
    covered = {"train", *(picture.split for picture in placed.values())}
    if all(picture.split in covered for picture in listed.values()):
        return False
    if listed.keys() - placed.keys() or wrappers([p.relative_to(top).parts for p in pictures]):
        return True
    numbered = any("0" in table.split_names for table in found.tables.values())
    if covered != {"train"} or numbered or options.splits:
        return False
    first, *others = found.tables
    raise Mistake(
        f"in {top}, {some([first, *others], 3)} split the pictures, and the folders do not. Give "
        f'tables="{f"*{Path(first).suffix}" if others else first}" for those splits, or '
        f"{pattern_for(min(placed.values()))} to do without."
    )


def _require_agreement(
    top: Path, placed: dict[Path, Picture], found: LabelFiles, sheets: Sheets
) -> None:
    """A file may call the classes by numbers, as long as it groups the pictures alike."""

    def differs(labels: dict[Path, str]) -> bool:
        both = labels.keys() & placed.keys()
        pairs = {(placed[path].label, labels[path]) for path in both}
        ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
        is_most = len(both) > sum(picture.split == "train" for picture in placed.values()) / 2
        return is_most and len(theirs) > 1 and not len(pairs) == len(ours) == len(theirs)

    for name in found.names:
        if (rivals := dict(_rivals(name, found, sheets))) and all(map(differs, rivals.values())):
            columns = " or ".join(f'label_column="{heading}"' for heading in rivals if heading)
            option = columns if name in found.faults else f'tables="{name}"'
            example = next(row for row in placed.values() if row.stored in rivals[min(rivals)])
            raise Mistake(
                f"in {top}, {name} and the folders give the pictures different classes. Give "
                f"{option} for the table's, or {pattern_for(example)} for the folders'."
            )


def _rivals(name: str, found: LabelFiles, sheets: Sheets) -> Iterator[tuple[str, dict[Path, str]]]:
    """The labels that a file may mean, by column. A table of photographers means none."""
    if name in found.tables:
        heading = found.headings[name]
        if (
            not heading
            or name in sheets.splits
            or SAYS_LABELS.search(f"{Path(name).name} {heading}")
        ):
            yield heading or "", {p: row.label for p, row in found.tables[name].by_file.items()}
    elif name in found.faults and (sheet := sheets.read.get(name)):
        columns = possible_labels(sheet, sheets.options)
        places = [n for n, cells in columns.items() if 1 < len({*cells}) <= len(cells) / 2]
        likely = [n for n in places if SAYS_LABELS.search(f" {plain_value(sheet.header[n])}")]
        if find_column(sheet.header, ["x"]) is not None:  # Then y is a place.
            likely = [n for n in likely if find_column([sheet.header[n]], ["y"]) is None]
        if name in sheets.splits or SAYS_LABELS.search(Path(name).name):
            likely = likely or places
        yield from ((plain_value(sheet.header[n]), sheets.cells(name, n)) for n in likely)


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
