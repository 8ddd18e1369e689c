"""A model's answer to each picture, and the wrong ones that it was surest of."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from study import Trial
from trainables.data.loading import Batches
from trainables.data.parts import View

THUMBNAIL_SIDE = 96
ERRORS_KEPT = 8


def attach_predictions(trial: Trial, view: View, images: Batches, logits: Tensor) -> None:
    part, data = view.part, trial.data
    drawn = part.draw(view.side, trial.seed, data)
    labels, predicted = images.labels.cpu().numpy(), logits.argmax(1).cpu().numpy()
    classes = dict(enumerate(part.source.class_names(data), part.label_offset))
    files = part.source.picture_names(part.split(view.side, data), data)
    about = {
        **({"file": [files[row] for row in drawn]} if files else {}),
        "label_name": [classes[label] for label in labels],
        "predicted_name": [classes.get(output, f"output {output}") for output in predicted],
        "confidence": logits.float().softmax(1).amax(1).tolist(),
    }
    trial.attach("predictions", {"image": drawn, "label": labels, "predicted": predicted, **about})
    attach_worst_errors(trial, images, about, labels != predicted)


def attach_worst_errors(
    trial: Trial, images: Batches, about: Mapping[str, Any], wrong: np.ndarray
) -> None:
    """`about` has a column for each fact, with `confidence` among them."""
    surest = sorted(np.flatnonzero(wrong).tolist(), key=lambda place: -about["confidence"][place])
    if places := surest[:ERRORS_KEPT]:
        order = torch.tensor(places, device=images.labels.device)
        pixels, _ = next(images.batches(ERRORS_KEPT, order))
        columns = {name: [column[place] for place in places] for name, column in about.items()}
        trial.attach("errors", {**columns, "picture": [_thumbnail(image) for image in pixels]})


def _thumbnail(image: Tensor) -> bytes:
    """A PNG file, or a JPEG one if it had to shrink."""
    pixels = (image * 255).round().to(torch.uint8).permute(1, 2, 0).cpu().numpy()
    picture = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[:, :, 0])
    kind = "jpeg" if max(picture.size) > THUMBNAIL_SIDE else "png"
    picture.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    picture.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()
