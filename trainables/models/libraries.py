"""Any network of torchvision, timm or transformers by name, or the user's by its function.

The libraries take seconds to import, so only building and checking do that.
"""

import functools
from dataclasses import dataclass
from typing import Any

from torch import nn

from study import Mistake
from study.spec.errors import unknown
from trainables.models import functions, huggingface, processors
from trainables.models.base import Model, Shape, try_on
from trainables.models.feeding import IMAGENET_SIDE, Feeding, Normalised, per_channel, square

# With these heads, the network would return several sets of logits in training.
WITHOUT_SIDE_HEADS = {"aux_logits": False, "init_weights": True}


@dataclass(frozen=True)
class Architecture(Model):
    """A library's network with random weights, as `torchvision/vgg16` or `timm/resnet18`."""

    name: str | functions.Function

    @property
    def of_timm(self) -> str:
        """What timm calls it, if it is timm's."""
        library, _, name = str(self.name).partition("/")
        return name if library == "timm" else ""

    def build(self, shape: Shape, outputs: int) -> Normalised:
        if callable(self.name):
            return around_function(functions.untrained(functions.called(self.name)), shape, outputs)
        library, _, name = self.name.partition("/")
        if library == "timm":
            return build_timm(name, shape, outputs)
        if library == "hf":
            return Normalised(huggingface.build(name, outputs), *self.feeding()[1:])
        from torchvision.models import get_model

        settings: dict[str, Any] = {"num_classes": outputs}
        if name.startswith("vit_"):
            settings["image_size"] = shape[1]
        if name in ("googlenet", "inception_v3"):
            settings |= WITHOUT_SIDE_HEADS
        return Normalised(get_model(name, **settings))

    def check(self, shape: Shape) -> None:
        self.feeding()
        try_on(self, shape)

    def feeding(self) -> Feeding:
        """As its publisher states it. An unknown name is a `Mistake`."""
        if callable(self.name):
            return _feeding_of(getattr(functions.called(self.name, 0), "pretrained_cfg", {}))
        library, _, name = self.name.partition("/")
        if library == "timm":
            return _feeding_of(timm_settings(name).to_dict())
        if library == "hf":
            return processors.stated(huggingface.processor(name))
        if library != "torchvision":
            raise Mistake(f"{self.name!r} must start with torchvision/, timm/ or hf/.")
        from torchvision import models

        if name not in models.list_models(models):
            raise unknown("torchvision architecture", name, models.list_models(models))
        published = list(models.get_model_weights(name))
        return Feeding(
            square(published[0].transforms().crop_size[0] if published else IMAGENET_SIDE)
        )


def around_function(network: nn.Module, shape: Shape, outputs: int) -> Normalised:
    fed = _feeding_of(getattr(network, "pretrained_cfg", {}))
    return Normalised(functions.with_outputs(network, shape, outputs), fed.mean, fed.std)


def _feeding_of(settings: dict[str, Any]) -> Feeding:
    """By timm's settings. A network from elsewhere has none, and gets ImageNet's."""
    given = {name: per_channel(settings[name]) for name in ("mean", "std") if name in settings}
    return Feeding(square(settings.get("input_size", [IMAGENET_SIDE])[-1]), **given)  # type: ignore[arg-type]


@functools.cache
def timm_settings(name: str) -> Any:
    """Those of the weights that the name's tag gives, or else of the architecture's first."""
    import timm

    names = timm.list_models(include_tags=True) if "." in name else timm.list_models()
    if name not in names:
        raise unknown("timm model", name, names)
    return timm.get_pretrained_cfg(name) or timm.models.PretrainedCfg()


def build_timm(
    name: str,
    shape: Shape,
    outputs: int,
    weights: Any = None,
    pooling: str = "",
    **unlike_published: Any,
) -> Normalised:
    """timm itself fits `weights` to the image size and the number of outputs."""
    import timm

    settings = timm_settings(name)
    options: dict[str, Any] = {"img_size": shape[1:]} if settings.fixed_input_size else {}
    options |= {"global_pool": pooling} if pooling else {}
    if weights is not None:
        overlay = {"state_dict": weights, "custom_load": False, **unlike_published}
        options |= {"pretrained": True, "pretrained_cfg_overlay": overlay}
    network = timm.create_model(name, num_classes=outputs, **options)
    return Normalised(network, settings.mean, settings.std)
