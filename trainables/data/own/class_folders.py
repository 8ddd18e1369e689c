"""A folder of class folders, or of split folders that hold them."""

from pathlib import Path

from study import Mistake
from trainables.data.own.listing import Listing, Picture, split_named
from trainables.data.pictures import folders_in, is_picture, pictures_in
from trainables.data.text import tidy


def list_class_folders(top: Path) -> Listing:
    splits = _split_folders(top)
    pictures = [
        Picture(path.relative_to(top).as_posix(), split, tidy(own.name), path)
        for folder, split in splits.items()
        for own in folders_in(folder)
        for path in pictures_in(own)
    ]
    if not pictures:
        raise Mistake(f"{top} has no pictures in class folders, such as {top / 'cat' / '1.jpg'}.")
    loose = sorted(path for folder in splits for path in folder.glob("*") if is_picture(path))
    others = [] if top in splits else [own.name for own in folders_in(top) if own not in splits]
    return Listing(
        pictures,
        {picture.split for picture in pictures},
        files=[*(top / picture.name for picture in pictures), *loose],
        skipped={path.relative_to(top).as_posix(): "in no class folder" for path in loose},
        notes=[f"Left out, because they name no split: {', '.join(others)}."] * bool(others),
    )


def _split_folders(top: Path) -> dict[Path, str]:
    """Among vehicles, `train` is a class. As a split it has folders, and no class beside it."""
    folders = folders_in(top)
    named = {folder: split for folder in folders if (split := split_named(folder.name))}
    has_classes = any(folders_in(folder) for folder in named)
    if has_classes and (len(named) > 1 or not any(map(pictures_in, {*folders} - {*named}))):
        return named
    return {top: "train"}
