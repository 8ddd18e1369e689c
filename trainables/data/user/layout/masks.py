"""Masks and thumbnails, which are picture files but no examples."""

import re
from collections.abc import Sequence
from pathlib import Path

IMAGES = re.compile(r"(jpeg)?images?|imgs?", re.IGNORECASE)
COMPANION = r"masks?|seg|segmentations?|gt|ground[-_ ]?truth|thumb(nail)?s?"
FOLDER = re.compile(rf"(.*[-_ ])?({COMPANION})|labels|annotations", re.IGNORECASE)
ENDING = re.compile(rf"[-_. ]({COMPANION})([-_ ]?\d+)?$", re.IGNORECASE)


def masks_among(top: Path, pictures: Sequence[Path]) -> set[Path]:
    """A name is not enough, since `mask` can be a class of faces: the original must be near."""
    above = {
        folder: [folder, *folder.parents][: len(folder.parts) - len(top.parts)]
        for folder in {path.parent for path in pictures}
    }
    every = {folder for folders in above.values() for folder in folders}
    with_images = {folder.parent for folder in every if IMAGES.fullmatch(folder.name)}
    named = {folder for folder in every if FOLDER.fullmatch(folder.name)}
    beside_images = {folder for folder in named if folder.parent in with_images}
    stems = {(path.parent, path.stem) for path in pictures}

    def is_mask(path: Path) -> bool:
        folder, stem = path.parent, ENDING.sub("", path.stem)
        return (
            not beside_images.isdisjoint(above[folder])
            or (folder in named and (folder.parent, stem) in stems)
            or (stem != path.stem and (folder, stem) in stems)
        )

    return set(filter(is_mask, pictures))
