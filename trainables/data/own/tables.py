"""The tables in a folder: which of them have labels, and for which split."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from study import Mistake
from study.spec.wording import some
from trainables.data.own.contents import Columns, Contents, NoLabels, Picture, not_taken
from trainables.data.own.finding import Finder
from trainables.data.own.sheets import SUFFIXES
from trainables.data.own.splits import SPLITS, split_of_table
from trainables.data.own.table import Listed, add_once, read_table

NO_TABLE = re.compile(r"submission|readme|licen[cs]e", re.IGNORECASE)
MOST_TRIED = 40
"""Some formats keep a text file for each picture."""


def tables_in(top: Path, files: Sequence[Path], pattern: str | None) -> list[str]:
    names = [f.relative_to(top).as_posix() for f in files if f.suffix.lower() in SUFFIXES]
    if pattern is None:
        crowds = Counter(Path(name).parent for name in names)
        few = (name for name in names if crowds[Path(name).parent] <= MOST_TRIED)
        likely = (name for name in few if not NO_TABLE.search(Path(name).name))
        return sorted(likely, key=lambda name: name.count("/"))[:MOST_TRIED]
    if fitting := [name for name in names if name == pattern or fnmatchcase(name, pattern)]:
        return fitting
    raise Mistake(f"no table in {top} fits tables={pattern!r}. It has {some(names, 6) or 'none'}.")


@dataclass
class Tables:
    names: Sequence[str]
    """Paths from the top."""
    finder: Finder
    columns: Columns
    every: bool
    """The user has chosen them. Otherwise one is taken for each split."""
    listed: dict[str, Listed] = field(default_factory=dict)
    faults: dict[str, Mistake] = field(default_factory=dict)

    def read(self, classes: Collection[str]) -> None:
        """Training first, which shows what a label looks like."""
        heading, known = None, set(classes)
        for name in sorted(self.names, key=lambda n: (_is_held_out(n), not split_of_table(n))):
            told = (known, heading) if _is_held_out(name) else ((), None)
            try:
                own = read_table(self.finder.top / name, self.finder, self.columns, False, *told)
                labels = {picture.label for picture in own.pictures.values()}
                # A contest fills in a placeholder for the labels that it keeps secret.
                if len(labels) == 1 and split_of_table(name) == "test" and not self.every:
                    raise NoLabels(f"{name} gives every picture the label {min(labels)!r}.")
            except Mistake as fault:
                self.faults[name] = fault
                continue
            self.listed[name] = own
            if not _is_held_out(name):
                heading, known = heading or own.heading, known | labels

    @property
    def has_training(self) -> bool:
        return not all(map(_is_held_out, self.listed))

    def contents(self, pictures: Sequence[Path], placed: Mapping[Path, Picture]) -> Contents:
        top, chosen = self.finder.top, self.listed if self.every else self._one_a_split()
        for name, fault in self.faults.items():
            is_lost = split_of_table(name) and not isinstance(fault, NoLabels)
            if is_lost or not chosen or (self.every and not _is_held_out(name)):
                raise fault
        contents = joined(top, chosen, placed)
        contents.notes += [f"Not used: {self.faults[n]}" for n in self.faults if split_of_table(n)]
        if unused := [n for n in self.names if n not in chosen and not self._is_explained(n)]:
            contents.notes.append(f"Not used for labels: {some(unused, 6)}.")
        contents.notes += not_taken(top, {*pictures} - {*contents.files}, "for want of labels")
        return contents

    def _is_explained(self, name: str) -> bool:
        return name in self.faults and bool(split_of_table(name))

    def _one_a_split(self) -> dict[str, Listed]:
        """`train.csv` wins over `train_noisy.csv`, and both over `all.csv`."""
        chosen: dict[str, Listed] = {}
        for split in dict.fromkeys(SPLITS.values()):
            rivals = [name for name in self.listed if split_of_table(name) == split]
            if split == "train" and not rivals:
                rivals = [name for name in self.listed if not split_of_table(name)]
            rivals = [name for name in rivals if Path(name).stem.lower() in SPLITS] or rivals
            if len(rivals) > 1:
                raise Mistake(
                    f"{self.finder.top} has several tables of {split} pictures: {some(rivals, 6)}. "
                    f'Say which to read, as with tables="{rivals[0]}". A * takes all that fit.'
                )
            chosen |= {name: self.listed[name] for name in rivals}
        return chosen


def joined(top: Path, tables: Mapping[str, Listed], placed: Mapping[Path, Picture]) -> Contents:
    """Class folders, as `placed`, supply the splits that no table does, if the classes match."""
    pictures: dict[Path, Picture] = {}
    for name, own in tables.items():
        for path, picture in own.pictures.items():
            add_once(pictures, path, picture, str(top / name))
    covered = {picture.split for picture in pictures.values()}
    trained = {picture.label for picture in pictures.values() if picture.split == "train"}
    if not trained or trained & {picture.label for picture in placed.values()}:
        pictures = {p: one for p, one in placed.items() if one.split not in covered} | pictures
    # By path, so that sorting the sheet makes no new data set.
    paths = sorted(pictures)
    return Contents(
        [pictures[path] for path in paths],
        {picture.split for picture in pictures.values()},
        [*(top / name for name in tables), *paths],
        skipped={name: why for own in tables.values() for name, why in own.skipped.items()},
        notes=[own.note for own in tables.values()],
    )


def _is_held_out(name: str) -> bool:
    return split_of_table(name) in ("validation", "test")
