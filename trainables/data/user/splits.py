"""Telling the splits by the names of folders, files and columns."""

import re
from collections.abc import Callable, Iterable, Sequence

from study import Mistake
from study.spec.errors import unknown
from study.store.text import find_column

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
SPLIT_COLUMNS = ("split", "set", "subset", "partition", "usage", "data_set", "phase")


def split_called(name: object, where: str) -> str:
    if (split := SPLITS.get(str(name).strip().lower())) is None:
        raise Mistake(f"{where}: {unknown('split', name, SPLITS)}")
    return split


def words_of(name: str) -> list[str]:
    """Also those of `trainLabels` and `testset`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z]|(set|data|images|labels)\b)", " ", name)
    return re.findall(r"[a-z]+", spaced.lower())


def split_in(name: str) -> str | None:
    """As in `training_set`, `test1` and `default/train`."""
    return next(filter(None, map(SPLITS.get, reversed(words_of(name)))), None)


def split_of_table(name: str) -> str | None:
    """As in `train.csv` and `valid/_classes.csv`, but not `train_test_split.csv`."""
    for part in reversed(name.split("/")):
        if named := {SPLITS[word] for word in words_of(part) if word in SPLITS}:
            return named.pop() if len(named) == 1 else None
    return None


def one_name_a_split(names: Iterable[str], where: str) -> dict[str, str]:
    """Each split, by its name. `test` wins over `test_corrupted`: two are never merged."""
    chosen: dict[str, str] = {}
    names = sorted(set(names))
    for split in dict.fromkeys(SPLITS.values()):
        rivals = [name for name in names if split_in(name) == split]
        plain = [name for name in rivals if name.rpartition("/")[2].lower() in SPLITS]
        if len(plain or rivals) > 1:
            raise Mistake(f"{where} has several {split} sets: {', '.join(rivals)}. Keep one.")
        chosen |= dict.fromkeys(plain or rivals, split)
    return chosen


def split_column(header: Sequence[str], values: Callable[[int], Iterable[object]]) -> int | None:
    """The one called split, or else the first with a likely heading in which a value names one."""
    for heading in SPLIT_COLUMNS:
        place = find_column(header, [heading])
        if place is not None and (
            heading == "split" or any(map(split_in, map(str, values(place))))
        ):
            return place
    return None


def left_out(names: Sequence[str]) -> list[str]:
    return [f"Left out, because they are none of its splits: {', '.join(names)}."] if names else []
