"""Photographs that anyone may publish, for figures. They ship with scikit-image."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from trainables.data.cache import Decoded, stacked
from trainables.data.offline import package_folder
from trainables.data.source import Source

# CC0 by Stefan van der Walt and by Rachel Michetti; public domain from NASA and from SpaceX.
FILES = ("chelsea.png", "coffee.png", "astronaut.png", "rocket.jpg")


@dataclass(frozen=True)
class PublicPhotographs(Source):
    """A cat, a cup, an astronaut and a rocket, as four test images of four classes."""

    side: int = 224

    name = "public-photographs"

    classes = len(FILES)

    def files(self, root: Path) -> list[Path]:
        return [package_folder("skimage") / "data" / name for name in FILES]

    def decode(self, root: Path) -> Decoded:
        images = []
        for path in self.files(root):
            with Image.open(path) as picture:
                images.append(np.asarray(ImageOps.fit(picture, (self.side, self.side))))
        return Decoded({"test": stacked(images, range(len(FILES)))})
