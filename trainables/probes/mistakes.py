"""The pictures that a model got wrong and was surest of."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from PIL import Image
from torch import Tensor

from study import Trial
from trainables.data.loading import Batches

THUMBNAIL_SIDE = 96


def attach_worst_errors(
    trial: Trial, images: Batches, about: Mapping[str, Any], wrong: Sequence[bool], most: int
) -> None:
    """`about` has a column for each fact, with `confidence` among them."""
    places = [place for place, own in enumerate(wrong) if own]
    if places := sorted(places, key=lambda place: -about["confidence"][place])[:most]:
        pixels, _ = next(images.batches(most, torch.tensor(places, device=images.labels.device)))
        columns = {name: [own[place] for place in places] for name, own in about.items()}
        trial.attach("errors", {**columns, "picture": [_thumbnail(own) for own in pixels]})


def _thumbnail(image: Tensor) -> bytes:
    """A PNG file, or a JPEG one if it had to shrink."""
    pixels = (image * 255).round().to(torch.uint8).permute(1, 2, 0).cpu().numpy()
    picture = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[:, :, 0])
    kind = "jpeg" if max(picture.size) > THUMBNAIL_SIDE else "png"
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    picture.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()
