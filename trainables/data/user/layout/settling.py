"""The one step that settles where a path's labels are, or asks, and hands it to its reader."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from study import Mistake
from study.spec.wording import count, some
from study.store.text import NotText
from trainables.data.pictures import files_in, is_picture, pictures_in
from trainables.data.user.finding import Finder
from trainables.data.user.layout.columns import settle_columns
from trainables.data.user.layout.folders import pattern_for, settle_class_folders, wrappers
from trainables.data.user.layout.label_files import LabelFiles, is_held_out
from trainables.data.user.layout.masks import masks_among
from trainables.data.user.layout.sheets import SUFFIXES, read_sheet
from trainables.data.user.readers.label_file import read_label_file
from trainables.data.user.readers.parquet import holds_pictures, read_parquet
from trainables.data.user.readers.paths import matching, read_paths
from trainables.data.user.splits import left_out, one_name_a_split, split_of_table
from trainables.data.user.table import Options, Picture, PictureTable

SAYS_LABELS = re.compile(r"label|class|categor|target|train", re.IGNORECASE)
SHARD = re.compile(r"([-_/](part[-_]?)?\d+(-of-\d+(-[0-9a-f]+)?)?)?\.parquet$", re.IGNORECASE)
BESIDE_A_PICTURE = (".cls", ".label", ".json", ".txt")


def settle(path: Path, options: Options) -> PictureTable:
    files = [path] if path.is_file() else files_in(path)
    pictures = list(filter(is_picture, files))
    shards = [file for file in files if file.suffix.lower() == ".parquet"]
    # A folder from Hugging Face may have an illustration, and class folders a stray table.
    if len({file.parent for file in pictures}) < 2 and any(map(holds_pictures, shards)):
        return _from_shards(path, shards, options)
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
    if by_pattern:
        table = _from_pattern(path, pictures, options)
    else:
        table = _from_folder(path, pictures, files, options)
    table.files = sorted({*files, *table.files})
    table.notes += notes
    if others:
        table.notes.append(f"Files that are not taken for pictures: {others}.")
    return table


def _from_shards(top: Path, shards: list[Path], options: Options) -> PictureTable:
    """As in `data/train-00000-of-00002.parquet` and `default/train/0000.parquet`."""
    if options.layout or options.tables:
        raise Mistake("layout= and tables= are for picture files, but these are in Parquet.")
    sets = {shard: SHARD.sub("", shard.relative_to(top).as_posix()) for shard in shards}
    splits = one_name_a_split(sets.values(), str(top))
    named = {shard: splits[name] for shard, name in sets.items() if name in splits}
    table = read_parquet(top, named or dict.fromkeys(shards, "train"), options)
    table.files = shards
    table.notes += left_out([shard.name for shard in shards if named and shard not in named])
    return table


def _from_file(path: Path, options: Options) -> PictureTable:
    if path.suffix.lower() not in SUFFIXES:
        raise Mistake(
            f"{path} must be a folder, or a file that ends in {', '.join(SUFFIXES)}. "
            "Unpack an archive, and save a workbook as CSV."
        )
    top, layout = path.parent, options.layout
    finder = Finder(top, lambda: _examples(top, pictures_in(top), layout)[0], only=bool(layout))
    sheet = settle_columns(read_sheet(path, options, finder), options)
    table = read_label_file(sheet, finder, split_of_table(path.name), alone=True)
    table.files.append(path)
    held_out = [other.name for other in sorted(top.glob("*")) if is_held_out(other.name)]
    if table.splits == {"train"} and held_out and path.name not in held_out:
        table.notes.append(
            f"Not read as a split: {some(held_out, 2)}. To read all splits, give the folder."
        )
    return table


def _from_pattern(top: Path, pictures: list[Path], options: Options) -> PictureTable:
    if options.label_column:
        raise Mistake("give only one of label_column= and {label} in layout=.")
    fields = matching(top, pictures, layout := str(options.layout))
    names = {found["split"] for found in fields.values() if "split" in found}
    splits = one_name_a_split(names, str(top)) if names else {"": "train"}
    if not splits:
        raise Mistake(f"In layout={layout!r}, {{split}} is {min(names)!r}, which names no split.")
    table = read_paths(top, fields, splits)
    table.notes = left_out(sorted(names - {*splits}))
    return table


def _from_folder(
    top: Path, pictures: list[Path], files: list[Path], options: Options
) -> PictureTable:
    """Class folders give the labels, unless a label file is asked for or adds to them."""
    try:
        folders, doubt = settle_class_folders(top, pictures, options.classes), None
    except Mistake as mistake:
        folders, doubt = PictureTable([], set()), mistake
    finder, placed = Finder(top, lambda: pictures, only=bool(options.layout)), folders.by_file
    found = LabelFiles(files, finder, options, {*options.classes, *folders.labels})
    if (column := options.label_column or options.image_column) and not found.names:
        raise Mistake(f"{top} has no table to take the column {column!r} from.")
    if not (options.tables or options.label_column or (column and not found.tables)):
        if doubt is None:
            _require_agreement(top, placed, found)
            if not _adds_a_split(top, pictures, placed, found):
                return _by_folders(top, folders, files, found, options)
        elif not any(options.classes or not is_held_out(name) for name in found.tables):
            causes = [str(fault) for fault in found.faults.values()][:1]
            raise Mistake("\nBesides, ".join([*causes, str(doubt)]))
    table = found.joined(placed)
    table.notes += _not_taken(top, {*pictures} - {*table.files}, "for want of labels")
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
            f"Labels come from the folders. If {some(found.names, 3, ' or ')} has them or the "
            "splits, give tables=."
        )
    return folders


def _adds_a_split(
    top: Path, pictures: Sequence[Path], placed: dict[Path, Picture], found: LabelFiles
) -> bool:
    """Class folders that lie at the top and hold every listed picture are complete as they are."""
    listed = {path: row for table in found.tables.values() for path, row in table.by_file.items()}
    covered = {"train", *(picture.split for picture in placed.values())}
    return any(picture.split not in covered for picture in listed.values()) and bool(
        listed.keys() - placed.keys() or wrappers([p.relative_to(top).parts for p in pictures])
    )


def _require_agreement(top: Path, placed: dict[Path, Picture], found: LabelFiles) -> None:
    """A file may call the classes by numbers, as long as it groups the pictures alike."""
    training = sum(picture.split == "train" for picture in placed.values())
    for name, table in found.tables.items():
        listed, heading = table.by_file, found.headings[name]
        both = sorted(listed.keys() & placed.keys())
        pairs = {(placed[path].label, listed[path].label) for path in both}
        ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
        differs = len(theirs) > 1 and not len(pairs) == len(ours) == len(theirs)
        # A table of photographers, or of a few corrections, is no rival.
        is_rival = heading is None or SAYS_LABELS.search(f"{Path(name).name} {heading}")
        if differs and is_rival and len(both) > training / 2:
            raise Mistake(
                f"in {top}, {name} and the folders give the pictures different classes. Give "
                f'tables="{name}" for the table\'s, or {pattern_for(placed[both[0]])} for the '
                "folders'."
            )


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
