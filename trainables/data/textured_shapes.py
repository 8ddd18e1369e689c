"""Drawn pictures whose right answer is known: half are told by texture, and half by shape."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from trainables.data.cache import Decoded, stacked
from trainables.data.categories import Category
from trainables.data.source import Source

SIDE = 32
ROWS, COLUMNS = np.indices((SIDE, SIDE))
# A period of two pixels is too fine for an edge detector, and survives the finest tiles.
TEXTURES = {
    "rows": ROWS % 2,
    "columns": COLUMNS % 2,
    "checks": (ROWS + COLUMNS) % 2,
    "dots": ROWS % 2 * (COLUMNS % 2),
}
# Outlines on a grid from -3 to 3. All have only level and upright edges, so tiles look alike.
SHAPES = {
    "cross": "-1,-3 1,-3 1,-1 3,-1 3,1 1,1 1,3 -1,3 -1,1 -3,1 -3,-1 -1,-1",
    "T": "-3,-3 3,-3 3,-1 1,-1 1,3 -1,3 -1,-1 -3,-1",
    "L": "-3,-3 -1,-3 -1,1 3,1 3,3 -3,3",
    "step": "-3,-3 1,-3 1,1 3,1 3,3 -1,3 -1,-1 -3,-1",
}


@dataclass(frozen=True)
class TexturedShapes(Source):
    """Drawn images whose classes are told by texture or by shape.

    The `animals` are four textures on random blobs. The `artifacts` are four speckled shapes.
    """

    count: int = 2000

    name = "textured-shapes"

    @property
    def categories(self) -> tuple[Category, ...]:
        return (
            *(Category("animals", "told by texture", "", name) for name in TEXTURES),
            *(Category("artifacts", "told by shape", "", name) for name in SHAPES),
        )

    def decode(self, root: Path) -> Decoded:
        random, splits = np.random.default_rng(0), {}
        for split, count in (("train", self.count), ("test", self.count // 10)):
            labels = np.arange(count) % self.classes
            images = [_draw(self.categories[label].name, random) for label in labels]
            splits[split] = stacked(images, labels)
        return Decoded(splits)


def _draw(name: str, random: np.random.Generator) -> np.ndarray:
    if name in SHAPES:
        corners = [corner.split(",") for corner in SHAPES[name].split()]
        outline = np.array(corners, float) * random.uniform(2.8, 4, 2)
        texture = random.uniform(0.35, 0.65, (SIDE, SIDE))
    else:
        turns = np.linspace(0, 2 * np.pi, 7, endpoint=False) + random.uniform(0, 1)
        outline = np.c_[np.cos(turns), np.sin(turns)] * random.uniform(7, 13, (7, 1))
        texture = np.roll(TEXTURES[name], random.integers(2, size=2), (0, 1))
    mask = Image.new("1", (SIDE, SIDE))
    ImageDraw.Draw(mask).polygon(
        (outline + SIDE / 2 + random.uniform(-3, 3, 2)).ravel().tolist(), 1
    )
    ground, colour = random.uniform(0, 40, 3), random.uniform(140, 185, 3)
    filled = colour + 140 * (texture[..., None] - 0.5)
    return np.where(np.asarray(mask)[..., None], filled, ground).astype(np.uint8)
