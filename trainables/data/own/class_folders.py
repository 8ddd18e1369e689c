"""A folder of class folders, or of split folders that hold them."""

from collections import Counter, defaultdict
from pathlib import Path

from study import Mistake
from trainables.data.own.contents import Contents, Picture
from trainables.data.own.splits import left_out, one_name_a_split, split_in
from trainables.data.pictures import folders_in, is_picture
from trainables.data.text import tidy


def read_class_folders(top: Path, files: list[Path]) -> Contents:
    paths = [path.relative_to(top) for path in files if is_picture(path)]
    tops = {path.parts[0] for path in paths if len(path.parts) > 1}
    splits = one_name_a_split(tops, str(top)) if _holds_splits(top, paths) else {}
    homes = {name: _class_home(top / name).relative_to(top) for name in splits}
    pictures, skipped = [], {}
    for path in (path for path in paths if not splits or path.parts[0] in splits):
        label, *rest = path.relative_to(homes.get(path.parts[0], "")).parts
        if rest:
            split = splits.get(path.parts[0], "train")
            pictures.append(Picture(path.as_posix(), split, tidy(label), top / path))
        else:
            skipped[path.as_posix()] = "in no class folder"
    if all(map(split_in, {picture.label for picture in pictures})):
        raise Mistake(
            f"{top} has no pictures in class folders, such as cat/1.jpg or train/cat/1.jpg. "
            "If a CSV file has their labels, give that file."
        )
    others = Counter(path.suffix.lower() or "no suffix" for path in files if not is_picture(path))
    notes = left_out(sorted(tops - splits.keys()) if splits else [])
    if others:
        kinds = ", ".join(f"{kind} ({number:,})" for kind, number in others.most_common(5))
        notes.append(f"Files that are not taken for pictures: {kinds}.")
    return Contents(pictures, {one.split for one in pictures}, files, skipped=skipped, notes=notes)


def _holds_splits(top: Path, paths: list[Path]) -> bool:
    """Among vehicles, `train` is a class. As a split, it holds two classes or more."""
    inner: dict[str, set[str]] = defaultdict(set)
    for name, *rest in (path.parts for path in paths if len(path.parts) > 1):
        inner[name].update(rest[:1] if len(rest) > 1 else ())
    named = [name for name in inner if split_in(name)]
    trains = [name for name in named if split_in(name) == "train" and inner[name]]
    if not trains or len(named) == len(inner):
        return any(inner[name] for name in named) and len(named) == len(inner)
    classes = max((inner[name] for name in trains), key=len)
    if len(classes) < 2 or len({split_in(name) for name in named}) > 1:
        return len(classes) > 1
    if twins := [name for name in inner if name not in named and len(inner[name] & classes) > 1]:
        raise Mistake(
            f"in {top}, {trains[0]} and {twins[0]} hold folders of the same names. If they are "
            f"splits, call {twins[0]} val or test. If they are classes, rename {trains[0]}."
        )
    return not any(inner[name] for name in inner if name not in named)


def _class_home(folder: Path) -> Path:
    """An archive often unpacks as `train/train/<class>`."""
    inner = folders_in(folder)
    doubled = [own.name for own in inner] == [folder.name] and folders_in(inner[0])
    return inner[0] if doubled and not any(map(is_picture, folder.iterdir())) else folder
