"""Any network of torchvision or timm, by name.

Both take seconds to import, so only building and checking do that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from study import Mistake
from study.spec.errors import unknown
from trainables.models.base import Model, Shape, try_on

IMAGENET_MEAN = (0.485, 0.456, 0.406)
IMAGENET_STD = (0.229, 0.224, 0.225)
# With these heads, the network would return several sets of logits in training.
WITHOUT_SIDE_HEADS = {"aux_logits": False, "init_weights": True}


class Normalised(nn.Module):
    """Normalises inside the network, so that cues, corruptions and attacks all work in [0, 1]."""

    mean: Tensor
    std: Tensor

    def __init__(
        self,
        inner: nn.Module,
        mean: Sequence[float] = IMAGENET_MEAN,
        std: Sequence[float] = IMAGENET_STD,
    ) -> None:
        super().__init__()
        self.inner = inner
        for name, values in (("mean", mean), ("std", std)):
            self.register_buffer(name, torch.tensor(values).view(-1, 1, 1), persistent=False)

    def forward(self, pixels: Tensor) -> Tensor:
        return self.inner((pixels - self.mean) / self.std)


@dataclass(frozen=True)
class Architecture(Model):
    """A library's network with random weights, as `torchvision/vgg16` or `timm/resnet18`."""

    name: str

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        library, _, name = self.name.partition("/")
        if library == "timm":
            return build_timm(name, shape, outputs)
        from torchvision.models import get_model

        settings: dict[str, Any] = {"num_classes": outputs}
        if name.startswith("vit_"):
            settings["image_size"] = shape[1]
        if name in ("googlenet", "inception_v3"):
            settings |= WITHOUT_SIDE_HEADS
        return Normalised(get_model(name, **settings))

    def check(self, shape: Shape) -> None:
        library, _, name = self.name.partition("/")
        if library == "torchvision":
            from torchvision import models

            if name not in models.list_models(models):
                raise unknown("torchvision architecture", name, models.list_models(models))
        elif library == "timm":
            timm_settings(name)
        else:
            raise Mistake(f"{self.name!r} must start with torchvision/ or timm/.")
        try_on(self, shape)


def timm_settings(name: str) -> Any:
    """Those of the weights that the name's tag gives, or else of the architecture's first."""
    import timm

    names = timm.list_models(include_tags=True) if "." in name else timm.list_models()
    if name not in names:
        raise unknown("timm model", name, names)
    return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()


def build_timm(name: str, shape: Shape, outputs: int, weights: Any = None) -> Normalised:
    """timm itself fits published `weights` to the image size and the number of outputs."""
    import timm

    settings = timm_settings(name)
    options: dict[str, Any] = {"img_size": shape[1:]} if settings.fixed_input_size else {}
    if weights is not None:
        overlay = {"state_dict": weights, "custom_load": False}
        options |= {"pretrained": True, "pretrained_cfg_overlay": overlay}
    network = timm.create_model(name, num_classes=outputs, **options)
    return Normalised(network, settings.mean, settings.std)
