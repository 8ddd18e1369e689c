"""Telling the splits by the names of folders, files and columns."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from study import Mistake
from study.spec.errors import unknown
from study.store.text import find_column
from trainables.data.user.table import Options, plain_value

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev"), "validation"),
    **dict.fromkeys(("test", "testing", "eval", "evaluation"), "test"),
}
SPLIT_COLUMNS = ("split", "set", "subset", "partition", "usage", "data_set", "phase")
SPLIT_WORDS = (*SPLIT_COLUMNS, *SPLITS, "fold")
NUMBERED = {"0": "train", "1": "validation", "2": "test"}


def splits_meant(
    values: Iterable[str], given: Mapping[str, str | None], where: object
) -> dict[str, str | None]:
    """What each value of a split column means. None leaves its pictures out."""
    values = sorted(set(values))
    known = {**SPLITS, **(given or (NUMBERED if {*values} >= {*NUMBERED} else {}))}
    if not (strange := [value for value in values if value.lower() not in known]):
        return {value: known[value.lower()] for value in values}
    if len(values) == 2 and not given and {*values} <= NUMBERED.keys():
        a, b = values
        raise Mistake(
            f"{where} has the splits {a} and {b}, and either may be training. Give "
            f'splits={{{a}: "train", {b}: "test"}} or splits={{{b}: "train", {a}: "test"}}.'
        )
    example = strange[0] if strange[0].isdecimal() else repr(strange[0])
    raise Mistake(
        f"{where}: {unknown('split', strange[0], known)} Or say what it means, as with "
        f'splits={{{example}: "test"}}, where None leaves its pictures out.'
    )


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


def lists_splits(name: str) -> bool:
    """As in `train_test_split.txt` and `list_eval_partition.txt`, but not `test_split.txt`."""
    words = [word for word in words_of(name) if word != "eval"]
    return bool({"split", "splits", "partition"} & {*words}) and not split_of_table("_".join(words))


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


def split_column(
    header: Sequence[str], values: Callable[[int], Iterable[str]], options: Options
) -> int | None:
    """The one called split, or else the first with a likely heading whose values may be splits."""
    for heading in SPLIT_COLUMNS:
        place = find_column(header, [heading])
        if place is not None and (heading == "split" or any(map(split_in, values(place)))):
            return place
    for place, heading in enumerate(header):
        words = {*words_of(heading)}
        likely = words == {"partition"} or (options.splits and words & {*SPLIT_WORDS})
        if likely and heading not in options.attributes and may_be_splits(values(place), options):
            return place
    return None


def may_be_splits(values: Iterable[str], options: Options) -> bool:
    known = {*SPLITS, *NUMBERED, *options.splits}
    return any(plain_value(value).lower() in known for value in values)


def left_out(names: Sequence[str]) -> list[str]:
    return [f"Left out, because they are none of its splits: {', '.join(names)}."] if names else []
