"""python -m benchmarks.contact_sheet FOLDER: pictures of each cue, corruption and method."""

import random
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

from trainables import Corruption, CueConflict, PublicPhotographs
from trainables.operations.cues import SHAPE_CUES, TEXTURE_CUES
from trainables.operations.severities import CORRUPTIONS
from trainables.photographs import METHODS

TILE, MARGIN, GAP = 128, 130, 4


def photographs(side):
    return torch.from_numpy(PublicPhotographs(side).decode(Path()).splits["test"].images)


def cues(small, large):
    def row(images):
        conflict = CueConflict()
        sums = (
            conflict.added(s(images) / 255, t(images).roll(-1, 0) / 255) for s, t in conflict.pairs
        )
        each = [images / 255, *(cue(images) / 255 for cue in (*SHAPE_CUES, *TEXTURE_CUES)), *sums]
        return [batch[0] for batch in each]

    columns = ["Original", *map(str, (*SHAPE_CUES, *TEXTURE_CUES)), "Canny + P4", "Selfinfo + P16"]
    rows = {
        f"{name}, {images.shape[-1]} px": row(images.roll(-place, 0))
        for images in (large, small)
        for place, name in enumerate(["Cat", "Cup"])
    }
    return columns, rows


def corruptions(small, large):
    shown = [(images[1:2], level) for images in (large, small) for level in (1, 3, 5)]
    columns = [f"{image.shape[-1]} px, severity {level}" for image, level in shown]
    return columns, {
        kind: [Corruption(kind, level)(image)[0] / 255 for image, level in shown]
        for kind in CORRUPTIONS
    }


def augmentations(small, large):
    """Each picture is from a batch of its own, since some methods draw once a batch."""

    def last_view(method, place):
        return method.augment(large / 255, torch.arange(4), 4)[0][-4:][place % 4]

    return [""] * 8, {
        name: [last_view(method, place) for place in range(8)]
        for name, (method, _) in METHODS.items()
    }


def sheet(columns, rows):
    step = TILE + GAP
    canvas = Image.new("RGB", (MARGIN + step * len(columns), 20 + step * len(rows)), "white")
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(13)
    for across, name in enumerate(columns):
        draw.text((MARGIN + across * step, 2), name, "black", font)
    for down, (name, images) in enumerate(rows.items()):
        draw.text((4, 20 + down * step + TILE // 2), name, "black", font, anchor="lm")
        for across, image in enumerate(images):
            tile = Image.fromarray((image.clamp(0, 1) * 255).byte().permute(1, 2, 0).numpy())
            how = Image.Resampling.NEAREST if tile.width < TILE else Image.Resampling.BOX
            canvas.paste(tile.resize((TILE, TILE), how), (MARGIN + across * step, 20 + down * step))
    return canvas


def main():
    for seed in (torch.manual_seed, np.random.seed, random.seed):
        seed(0)
    for kind in (cues, corruptions, augmentations):
        drawn = sheet(*kind(photographs(64), photographs(224)))
        drawn.save(Path(sys.argv[1]) / f"{kind.__name__}.jpg", quality=88)


if __name__ == "__main__":
    main()
