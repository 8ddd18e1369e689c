"""Class folders against the tables beside them: the launch asks where the two tell other things."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from study import Mistake
from study.spec.wording import some
from study.store.text import NotText, tidy
from trainables.data.user.layout.columns import possible_labels
from trainables.data.user.layout.folders import pattern_for, wrappers
from trainables.data.user.layout.label_files import LabelFiles
from trainables.data.user.table import Picture

SAYS_LABELS = re.compile(r"label|class|categor|target|train| y$", re.IGNORECASE)
BOX = re.compile(r"x(_?(1|min))?|bbox.*", re.IGNORECASE)
BESIDE_A_PICTURE = (".cls", ".label", ".json", ".txt")

Placed = dict[Path, Picture]
"""The pictures as the folders label them."""


def folders_suffice(placed: Placed, found: LabelFiles, files: Sequence[Path]) -> bool:
    """They do not if a label file adds a split."""
    _require_agreement(placed, found)
    if _adds_a_split(placed, found):
        return False
    # Labels may lie where they could not be compared with the folders.
    beside = {f.with_suffix(""): f for f in files if f.suffix.lower() in BESIDE_A_PICTURE}
    paired = [path for path in placed if path.with_suffix("") in beside]
    are_known = {row.label for row in placed.values()} <= {*found.options.classes}
    if len(paired) > len(placed) / 2 and not are_known:
        example = beside[paired[0].with_suffix("")].relative_to(found.top).as_posix()
        raise Mistake(
            f"in {found.top}, the pictures have files beside them, such as {example}. If those "
            "hold the labels, list the paths and labels in a CSV file, and give that. If the "
            f"folders are the classes, give {pattern_for(placed[paired[0]])}."
        )
    for name, fault in found.faults.items():
        if isinstance(fault, NotText) and SAYS_LABELS.search(Path(name).name):
            raise fault
    return True


def _adds_a_split(placed: Placed, found: LabelFiles) -> bool:
    """Class folders that lie at the top and hold every listed picture are a set by themselves."""
    listed = {path: row for table in found.tables.values() for path, row in table.by_file.items()}
    covered = {"train", *(picture.split for picture in placed.values())}
    if all(picture.split in covered for picture in listed.values()):
        return False
    pictures = [path.relative_to(found.top).parts for path in found.finder.pictures()]
    if listed.keys() - placed.keys() or wrappers(pictures):
        return True
    numbered = any("0" in table.split_names for table in found.tables.values())
    if covered != {"train"} or numbered or found.options.splits:
        return False
    first, *others = found.tables
    raise Mistake(
        f"in {found.top}, the pictures have splits in {some([first, *others], 3)} alone. Give "
        f'tables="{f"*{Path(first).suffix}" if others else first}" for those splits, or '
        f"{pattern_for(placed[min(placed)])} to do without."
    )


def _require_agreement(placed: Placed, found: LabelFiles) -> None:
    """A file may call the classes by numbers, as long as it groups the pictures alike."""

    def differs(labels: dict[Path, str]) -> bool:
        both = labels.keys() & placed.keys()
        pairs = {(placed[path].label, labels[path]) for path in both}
        ours, theirs = ({pair[side] for pair in pairs} for side in (0, 1))
        is_most = len(both) > sum(picture.split == "train" for picture in placed.values()) / 2
        return is_most and len(theirs) > 1 and not len(pairs) == len(ours) == len(theirs)

    for name in found.names:
        if (rivals := dict(_rivals(name, found))) and all(map(differs, rivals.values())):
            columns = " or ".join(f'label_column="{heading}"' for heading in rivals)
            option = columns if name in found.faults else f'tables="{name}"'
            example = next(row for path, row in placed.items() if path in rivals[min(rivals)])
            raise Mistake(
                f"in {found.top}, {name} and the folders give the pictures different classes. "
                f"Give {option} for the table's, or {pattern_for(example)} for the folders'."
            )


def _rivals(name: str, found: LabelFiles) -> Iterator[tuple[str, dict[Path, str]]]:
    """The labels that a file may mean, by column. A table of photographers or boxes means none."""
    if (sheet := found.sheets.get(name)) is None:
        return
    name_says, has_splits = SAYS_LABELS.search(sheet.path.name), sheet.split is not None
    if name in found.tables:
        heading = sheet.label_heading
        if not heading or name_says or has_splits or SAYS_LABELS.search(f" {heading}"):
            yield "", {path: row.label for path, row in found.tables[name].by_file.items()}
    elif name in found.faults and not any(BOX.fullmatch(tidy(cell)) for cell in sheet.header):
        columns = possible_labels(sheet, found.options)
        places = [n for n, cells in columns.items() if 1 < len({*cells}) <= len(cells) / 2]
        likely = [n for n in places if SAYS_LABELS.search(f" {tidy(sheet.header[n])}")]
        for place in likely or (places if name_says or has_splits else ()):
            yield tidy(sheet.header[place]), found.cells(name, place)
