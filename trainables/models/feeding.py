"""The pixels that a network wants, and the layer that makes them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from trainables.models.base import Shape

IMAGENET_SIDE = 224
IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)


class Feeding(NamedTuple):
    """The mean and deviation are for red, green and blue in [0, 1]. `bgr` then reverses them."""

    shape: Shape = (3, IMAGENET_SIDE, IMAGENET_SIDE)
    mean: tuple[float, ...] = IMAGENET_MEAN
    std: tuple[float, ...] = IMAGENET_STD
    bgr: bool = False

    def __str__(self) -> str:
        channels, height, width = self.shape
        size = f"{height} px" if height == width else f"{width} × {height} px"
        colours = " in grey" if channels == 1 else " in BGR order" if self.bgr else ""
        mean, std = (" ".join(f"{v:.3g}" for v in values) for values in (self.mean, self.std))
        return f"{size}{colours}, mean {mean}, deviation {std}"


def square(side: int) -> Shape:
    return 3, side, side


def per_channel(values: Any) -> tuple[float, ...]:
    """Rounded, so that a value is the same whether or not float32 has held it."""
    channels = torch.as_tensor(values, dtype=torch.float64, device="cpu").flatten().expand(3)
    return tuple(round(value, 6) + 0.0 for value in channels.tolist())


class Normalised(nn.Module):
    """Normalises inside the network, so that cues, corruptions and attacks all work in [0, 1].

    The values are part of the state, so they go wherever the weights go.
    """

    mean: Tensor
    std: Tensor
    bgr: Tensor | None

    def __init__(
        self,
        inner: nn.Module,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
        bgr: bool = False,
    ) -> None:
        super().__init__()
        self.inner = inner
        for name, values in (("mean", mean), ("std", std)):
            self.register_buffer(name, torch.tensor(values, dtype=torch.float32).view(-1, 1, 1))
        self.register_buffer("bgr", torch.ones(()) if bgr else None)

    def forward(self, pixels: Tensor) -> Tensor:
        pixels = (pixels - self.mean) / self.std
        return self.inner(pixels if self.bgr is None else pixels.flip(1))

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *rest: Any) -> None:
        """Weights that were stored without the values were trained with the architecture's."""
        self.bgr = self.mean.new_ones(()) if f"{prefix}bgr" in state else None
        super()._load_from_state_dict(
            dict(self.named_buffers(prefix[:-1], False)) | state, prefix, *rest
        )
