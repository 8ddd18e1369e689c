"""torchvision's image functions for a whole batch, with each image's own parameters.

Images are uint8, shaped (count, channels, height, width). Nothing here reads from their device.
"""

import torch
from torch import Tensor
from torch.nn import functional

BRIGHTNESS, CONTRAST, SATURATION, HUE = range(4)


def resized_crops(images: Tensor, boxes: Tensor) -> Tensor:
    """Each box is top, left, height and width, and is enlarged to the image's size."""
    size = images.shape[2:]
    if images.is_cpu:  # It resizes bytes several times as fast as floats.
        pairs = zip(images.split(1), boxes.long().tolist(), strict=True)
        crops = (image[..., y : y + h, x : x + w] for image, (y, x, h, w) in pairs)
        return torch.cat([functional.interpolate(crop, size, mode="bilinear") for crop in crops])

    def places(start: Tensor, length: Tensor, side: int) -> Tensor:
        within = (torch.arange(side, device=images.device) + 0.5) * length / side - 0.5
        return (2 * (start + within.clamp(min=0).minimum(length - 1)) + 1) / side - 1

    top, left, height, width = boxes.split(1, dim=1)
    rows, columns = places(top, height, size[0])[:, :, None], places(left, width, size[1])[:, None]
    grid = torch.stack(torch.broadcast_tensors(columns, rows), dim=3)
    return functional.grid_sample(images.float(), grid, align_corners=False).round().byte()


def jittered(images: Tensor, factors: Tensor, orders: Tensor) -> Tensor:
    """`factors` has a column for each of the four changes, and `orders` lists them in turn."""
    pixels = images.to(torch.float32, memory_format=torch.contiguous_format)
    hue_turn = (orders == HUE).byte().argmax(1, keepdim=True)
    # The turns are counted from the change of hue, so that the dearest is made only once.
    for offset in range(-3, 4):
        if offset:
            turn = hue_turn + offset
            change = orders.gather(1, turn.clamp(0, 3))
            factor = torch.where((turn >= 0) & (turn < 4), factors.gather(1, change), 1)
            pixels = _blended(pixels, change[..., None, None], factor[..., None, None])
        elif pixels.shape[1] == 3:
            pixels = _hue_shifted(pixels, factors[:, HUE, None, None, None])
    return pixels.byte()


def greyed(pixels: Tensor) -> Tensor:
    if pixels.shape[1] == 1:
        return pixels
    red, green, blue = pixels.split(1, dim=1)
    return (0.2989 * red).add_(green, alpha=0.587).add_(blue, alpha=0.114).floor_()


def blurred(images: Tensor, sigmas: Tensor, width: int) -> Tensor:
    count, channels = images.shape[:2]
    offsets = torch.arange(width, device=images.device) - width // 2
    kernels = (-0.5 * (offsets / sigmas[:, None]) ** 2).softmax(1).repeat_interleave(channels, 0)
    planes = functional.pad(images.float(), [width // 2] * 4, "reflect").flatten(0, 1)
    for shape in ((-1, 1, width, 1), (-1, 1, 1, width)):
        planes = functional.conv2d(planes, kernels.view(shape), groups=count * channels)
    return planes.round().byte().view(images.shape)


def _blended(pixels: Tensor, change: Tensor, factor: Tensor) -> Tensor:
    """With black for brightness, the mean grey for contrast, and the grey image for saturation."""
    grey = greyed(pixels)
    other = grey * (change == SATURATION) + grey.mean((2, 3), True) * (change == CONTRAST)
    return other.lerp(pixels, factor).clamp_(0, 255).floor_()


def _hue_shifted(pixels: Tensor, turns: Tensor) -> Tensor:
    red, green, blue = pixels.split(1, dim=1)
    value = pixels.amax(1, keepdim=True)
    chroma = value - pixels.amin(1, keepdim=True)
    sixths = torch.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    sixths = torch.where(value == red, green - blue, sixths) / chroma.clamp(min=1) + 6 * turns
    angles = (sixths + torch.arange(5, 0, -2, device=pixels.device)[:, None, None]) % 6
    return (value - chroma * angles.minimum(4 - angles).clamp_(0, 1)).mul_(255.999 / 255).floor_()
