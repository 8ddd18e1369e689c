"""Methods that change one square of each image. Sides are shares of the image's."""

from dataclasses import dataclass

import torch
from torch import Tensor

from trainables.methods.base import Method
from trainables.models.feeding import IMAGENET_MEAN


@dataclass(frozen=True)
class Cutout(Method):
    """Blanks a square of each training image.

    DeVries and Taylor 2017. The fill is the mean colour, which normalisation makes 0.
    """

    side: float = 0.5

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        fill = torch.stack(
            [pixels.new_full((1, 1), mean) for mean in IMAGENET_MEAN[: pixels.shape[1]]]
        )
        inside = _squares(pixels, pixels.new_full((len(pixels),), self.side))
        return torch.where(inside, fill, pixels), labels


@dataclass(frozen=True)
class PatchGaussian(Method):
    """Adds noise inside one square of each training image.

    Lopes et al. 2019. The side is uniform between its bounds, and sigma from 0 to its own.
    """

    least_side: float = 0.0
    most_side: float = 250 / 224
    most_sigma: float = 1.0

    def augment(self, pixels: Tensor, labels: Tensor, classes: int) -> tuple[Tensor, Tensor]:
        sides = pixels.new_empty(len(pixels)).uniform_(self.least_side, self.most_side)
        sigmas = self.most_sigma * torch.rand(len(pixels), 1, 1, 1, device=pixels.device)
        noisy = (pixels + sigmas * torch.randn_like(pixels)).clamp(0, 1)
        return torch.where(_squares(pixels, sides), noisy, pixels), labels


def _squares(pixels: Tensor, sides: Tensor) -> Tensor:
    """A mask for each image. Its centre is uniform over the image, so it may overhang."""

    def span(length: int) -> Tensor:
        size = (sides * length).round()[:, None]
        centres = torch.randint(length, size.shape, device=pixels.device)
        offsets = torch.arange(length, device=pixels.device) - centres + size // 2
        return (offsets >= 0) & (offsets < size)

    rows, columns = map(span, pixels.shape[2:])
    return rows[:, None, :, None] & columns[:, None, None, :]
