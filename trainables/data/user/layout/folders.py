"""Telling which folders are splits and which are classes, or asking where nothing tells."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from study import Mistake
from study.spec.wording import count, some
from study.store.text import tidy
from trainables.data.user.readers.paths import read_paths
from trainables.data.user.splits import SPLITS, left_out, one_name_a_split, split_in, words_of
from trainables.data.user.table import Picture, PictureTable

Parts = tuple[str, ...]
"""A picture's path from the top."""
Folders = dict[str, list[Parts]]

STORAGE = re.compile(
    r"(jpeg)?images|imgs|dcim|pred(ict(ions?)?)?"
    r"|(?-i:1\d\d(?=.*[A-Z]{3})[A-Z\d_]{5})"  # A camera's, as in 100CANON.
    r"|(.*[-_ ])?(images|part|batch|fold|shard|chunk)[-_ ]?\d+",
    re.IGNORECASE,
)
"""Names that say where pictures are kept, and not what they show."""


def settle_class_folders(
    top: Path, pictures: Sequence[Path], known: Collection[str]
) -> PictureTable:
    """`known` are the classes of the set that this one tests, if any."""
    paths = [path.relative_to(top).parts for path in pictures]
    home = wrappers(paths, known)
    notes = [f"Read from {'/'.join(home)}, its only folder of pictures."] if home else []
    groups = _by_folder(paths, len(home))
    if splits := _splits(top, groups, len(home)):
        notes += left_out(sorted(groups.keys() - splits.keys()))
        loose = [path for path in paths if len(path) <= len(home) + 1]
    else:
        groups, splits, loose = {"": paths}, {"": split_in("/".join(home)) or "train"}, []
    fields: dict[Path, dict[str, str]] = {}
    classes = set(known)
    for name in sorted(splits, key=lambda name: splits[name] != "train"):
        group = groups[name]
        depth = len(wrappers(group, classes, start=len(home) + bool(name)))
        folders = _by_folder(group, depth)
        if name and classes and not folders:
            notes.append(f"Left out, for want of labels: {count(len(group), 'picture')} in {name}.")
            continue
        for copy in [name for name in _copies(folders, depth) if name.lower() not in SPLITS]:
            notes.append(f"Left out, as a second copy: {'/'.join(folders[copy][0][: depth + 1])}.")
            del folders[copy]
        if not fields and not (folders and classes.issuperset(map(tidy, folders))):
            _require_classes(top, folders, depth, max(group, key=len))
        loose += [path for path in group if len(path) <= depth + 1]
        for label, held in folders.items():
            fields |= {top.joinpath(*path): {"label": label, "split": name} for path in held}
        classes.update(map(tidy, folders))
    table = read_paths(top, fields, splits)
    table.skipped, table.notes = dict.fromkeys(map("/".join, loose), "in no class folder"), notes
    return table


def pattern_for(picture: Picture) -> str:
    """The option that reads a picture of class folders as they do."""
    *folders, _ = map(tidy, picture.name.split("/"))
    return _suggested(folders, folders.index(picture.label))


def wrappers(paths: Sequence[Parts], classes: Collection[str] = (), start: int = 0) -> Parts:
    """Archives unpack into folders that hold one folder. Such a folder is no class of a new set."""
    while len(folders := _by_folder(paths, start)) == 1 and tidy(min(folders)) not in classes:
        paths, start = folders[min(folders)], start + 1
    return max(paths, key=len)[:start]


def _by_folder(paths: Iterable[Parts], depth: int) -> Folders:
    folders = defaultdict(list)
    for path in paths:
        if len(path) > depth + 1:
            folders[path[depth]].append(path)
    return dict(folders)


def _inside(paths: Sequence[Parts], depth: int) -> Folders:
    """The folders within the one at `depth`, past its wrappers."""
    return _by_folder(paths, len(wrappers(paths, start=depth + 1)))


def _splits(top: Path, groups: Folders, depth: int) -> dict[str, str]:
    """Among vehicles, `train` is a class. As a split, it has a partner or holds classes."""
    named = [name for name in groups if split_in(name)]
    others = [name for name in groups if name not in named]
    partners = defaultdict(set)
    for name in named:
        partners[tuple(word for word in words_of(name) if word not in SPLITS)].add(split_in(name))
    if others and all(len(meant) < 2 for meant in partners.values()):
        inner = {name: _inside(groups[name], depth) for name in named if split_in(name) == "train"}
        train = max(inner, key=lambda name: len(inner[name]), default=None)
        if train is None or len(inner[train]) < 2:
            return {}
        for name in others if len(set(map(split_in, named))) == 1 else ():
            if len(_inside(groups[name], depth).keys() & inner[train].keys()) > 1:
                raise Mistake(
                    f"in {top}, {train} and {name} hold folders of the same names. If they are "
                    f"splits, call {name} val or test. If they are classes, give "
                    f"{_suggested(groups[name][0][: depth + 1], depth)}."
                )
        nested = (name for name in others if _by_folder(groups[name], depth + 1).keys() - {name})
        if len(set(map(split_in, named))) == 1 and not all(map(STORAGE.fullmatch, nested)):
            return {}
    return one_name_a_split(groups, str(top))


def _copies(folders: Folders, depth: int) -> list[str]:
    """Many an archive holds its class folders twice, the second time in a folder among them."""
    candidates = folders if len(folders) > 2 else {}
    return [n for n in candidates if {*_inside(folders[n], depth)} == folders.keys() - {n}]


def _require_classes(top: Path, folders: Folders, depth: int, example: Parts) -> None:
    # A vehicle may be called train, but pictures to predict must not become a class.
    if held_out := [name for name in folders if SPLITS.get(name.lower(), "train") != "train"]:
        raise Mistake(
            f"in {top}, {held_out[0]} lies among the class folders. If it is a split, move the "
            f"classes into a folder called train. If it is a class, give "
            f"{_suggested(folders[held_out[0]][0][: depth + 1], depth)}."
        )
    # One odd name among many classes is a class.
    if sum(bool(STORAGE.fullmatch(name)) for name in folders) >= len(folders) / 3:
        *above, _ = example
        choices = [
            f"If {above[level]} is a class, give {_suggested(above, level)}. "
            for level in range(depth if folders else len(above), len(above))
        ]
        by_name = _suggested(example, len(above)).replace("{label}/*", "{label}_*")
        raise Mistake(
            f"{top} has no class folders, such as cat/1.jpg or train/cat/1.jpg: it has "
            f"{'/'.join(example)}. {''.join(choices)}If file names start with the class, as "
            f"cat_1.jpg does, give {by_name}. If a CSV file has their labels, give that file."
        )
    inner = [_inside(paths, depth) for paths in folders.values()]
    shared = [
        name for name, n in Counter(name for below in inner for name in below).items() if n > 1
    ]
    held = [path for below in inner for name in shared for path in below.get(name, ())]
    is_most = len(held) > sum(map(len, folders.values())) / 2
    if len(shared) > 1 and is_most and not all(map(STORAGE.fullmatch, shared)):
        *above, _ = max(held, key=len)
        choices = [
            f"{_suggested(above, level)} for the likes of {above[level]}"
            for level in range(depth, len(above))
            if level == depth or not split_in(above[level])
        ]
        raise Mistake(
            f"in {top}, {some([*folders], 3)} each hold folders called {some(shared, 3)}. Say "
            f"which are the classes: {', or '.join(choices)}. A folder's name in place of a * "
            "takes that folder alone."
        )


def _suggested(folders: Sequence[str], level: int) -> str:
    """The option that makes a class of the folder at `level`, among those above some picture."""
    splits = [place for place, name in enumerate(folders) if place != level and split_in(name)]
    fields = {level: "{label}"} | dict.fromkeys(splits[:1], "{split}")
    return f'layout="{"/".join(fields.get(place, "*") for place in range(max(fields) + 1))}/*"'
