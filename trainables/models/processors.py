"""What an image processor of `transformers` does to a picture."""

from typing import Any

import torch
from PIL import Image
from torch import Tensor

from study import Mistake
from trainables.models.base import first_line
from trainables.models.feeding import IMAGENET_SIDE, Feeding, per_channel, square

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
QUARTERS = ((200, 30, 90), (10, 160, 250), (120, 240, 40), (70, 5, 180))
TOLERANCE = 0.002


def stated(processor: Any) -> Feeding:
    """By its settings, which serves for random weights. Some processors do more than they state."""
    cropped = getattr(processor, "do_center_crop", False)
    size = getattr(processor, "crop_size" if cropped else "size", None) or {}
    shape = square(size.get("height") or size.get("shortest_edge") or IMAGENET_SIDE)
    white = 255 * (processor.rescale_factor if getattr(processor, "do_rescale", False) else 1)
    normalised = getattr(processor, "do_normalize", False) and processor.image_mean is not None
    given = (processor.image_mean, processor.image_std) if normalised else (0, 1)
    mean, std = (per_channel(torch.tensor(values).double() / white) for values in given)
    return Feeding(shape, mean, std)


def observed(processor: Any) -> Feeding:
    """Black and white give the scale, and a picture with four colours tests it."""
    black, white, coloured = (_output(processor, c) for c in ([BLACK] * 4, [WHITE] * 4, QUARTERS))
    _, height, width = black.shape
    # A square may be cropped or padded, since we feed it whole. An oblong must be filled.
    filled = height == width or (white - white[:, :1, :1]).abs().max() < TOLERANCE
    rows, columns = (
        torch.tensor([3, 3, 5, 5]) * height // 8,
        torch.tensor([3, 5, 3, 5]) * width // 8,
    )
    for bgr in (False, True) if filled else ():
        near_middle = (p[:, rows, columns].T for p in (black, white, coloured))
        low, high, seen = (values.flip(1) if bgr else values for values in near_middle)
        std = 1 / (high - low)[0]
        mean = -low[0] * std
        if (seen * std + mean - torch.tensor(QUARTERS) / 255).abs().max() < TOLERANCE:
            found = Feeding((3, height, width), per_channel(mean), per_channel(std), bgr)
            said = stated(processor)
            same = torch.allclose(torch.tensor(found[1:3]), torch.tensor(said[1:3]), atol=1e-5)
            return found._replace(mean=said.mean, std=said.std) if same else found
    raise _unknown(processor)


def as_patches(pixels: Tensor, side: int) -> dict[str, Tensor]:
    """The inputs of a network that, like SigLIP 2, takes a picture already cut up."""
    grid = pixels.unfold(2, side, side).unfold(3, side, side).permute(0, 2, 3, 4, 5, 1)
    count, rows, columns = grid.shape[:3]
    return {
        "pixel_values": grid.reshape(count, rows * columns, -1),
        "pixel_attention_mask": pixels.new_ones(count, rows * columns, dtype=torch.int32),
        "spatial_shapes": torch.tensor([[rows, columns]] * count, device=pixels.device),
    }


def _output(processor: Any, quarters: Any) -> Tensor:
    picture = Image.new("RGB", (2, 2))
    picture.putdata(quarters)
    picture = picture.resize((IMAGENET_SIDE, IMAGENET_SIDE), Image.Resampling.NEAREST)
    try:
        given = processor(picture, return_tensors="pt")
    except (TypeError, ValueError) as error:
        raise Mistake(f"its {type(processor).__name__} fails: {first_line(error)}.") from None
    if "spatial_shapes" in given:
        (rows, columns), side = given["spatial_shapes"][0].tolist(), processor.patch_size
        grid = given["pixel_values"][0, : rows * columns].view(rows, columns, side, side, 3)
        return grid.permute(4, 0, 2, 1, 3).reshape(3, rows * side, columns * side).double()
    if "pixel_values" not in given or given["pixel_values"].shape[:-2] != (1, 3):
        raise _unknown(processor)
    return given["pixel_values"][0].double()


def _unknown(processor: Any) -> Mistake:
    return Mistake(
        f"its {type(processor).__name__} does more than resize and normalise a picture. Write a "
        "function that returns a network which does that too, and name it as FILE.py:FUNCTION."
    )
