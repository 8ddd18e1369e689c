"""Any network of torchvision, timm or transformers by name, or the user's by its function.

The libraries take seconds to import, so only building and checking do that.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from study import Mistake
from study.spec.errors import unknown
from trainables.models import functions, huggingface
from trainables.models.base import Model, Shape, try_on

IMAGENET_SIDE = 224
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

    name: str | functions.Function

    def build(self, shape: Shape, outputs: int) -> Normalised:
        if callable(self.name):
            return around_function(functions.untrained(functions.called(self.name)), shape, outputs)
        library, _, name = self.name.partition("/")
        if library == "timm":
            return build_timm(name, shape, outputs)
        if library == "hf":
            return Normalised(huggingface.build(name, outputs), *huggingface.feeding(name)[1:])
        from torchvision.models import get_model

        settings: dict[str, Any] = {"num_classes": outputs}
        if name.startswith("vit_"):
            settings["image_size"] = shape[1]
        if name in ("googlenet", "inception_v3"):
            settings |= WITHOUT_SIDE_HEADS
        return Normalised(get_model(name, **settings))

    def check(self, shape: Shape) -> None:
        self.published_side()
        try_on(self, shape)

    def published_side(self) -> int:
        """Of the pictures that its publisher feeds it. An unknown name is a `Mistake`."""
        if callable(self.name):
            return _feeding_of(functions.called(self.name, 0))["input_size"][-1]
        library, _, name = self.name.partition("/")
        if library == "timm":
            return timm_settings(name).input_size[-1]
        if library == "hf":
            return huggingface.feeding(name)[0]
        if library != "torchvision":
            raise Mistake(f"{self.name!r} must start with torchvision/, timm/ or hf/.")
        from torchvision import models

        if name not in models.list_models(models):
            raise unknown("torchvision architecture", name, models.list_models(models))
        published = list(models.get_model_weights(name))
        return published[0].transforms().crop_size[0] if published else IMAGENET_SIDE


def around_function(network: nn.Module, shape: Shape, outputs: int) -> Normalised:
    settings, fitted = _feeding_of(network), functions.with_outputs(network, shape, outputs)
    return Normalised(fitted, settings["mean"], settings["std"])


def _feeding_of(network: nn.Module) -> dict[str, Any]:
    """ImageNet's, unless the user's function took the network from timm."""
    usual = {"input_size": (IMAGENET_SIDE,), "mean": IMAGENET_MEAN, "std": IMAGENET_STD}
    return usual | getattr(network, "pretrained_cfg", {})


@functools.cache
def timm_settings(name: str) -> Any:
    """Those of the weights that the name's tag gives, or else of the architecture's first."""
    import timm

    names = timm.list_models(include_tags=True) if "." in name else timm.list_models()
    if name not in names:
        raise unknown("timm model", name, names)
    return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()


def build_timm(
    name: str, shape: Shape, outputs: int, weights: Any = None, **unlike_published: Any
) -> Normalised:
    """timm itself fits `weights` to the image size and the number of outputs."""
    import timm

    settings = timm_settings(name)
    options: dict[str, Any] = {"img_size": shape[1:]} if settings.fixed_input_size else {}
    if weights is not None:
        overlay = {"state_dict": weights, "custom_load": False, **unlike_published}
        options |= {"pretrained": True, "pretrained_cfg_overlay": overlay}
    network = timm.create_model(name, num_classes=outputs, **options)
    return Normalised(network, settings.mean, settings.std)
