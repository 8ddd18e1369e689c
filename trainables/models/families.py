"""Members of the second paper's four families that a laptop can train.

torchvision and timm take seconds to import, so only building does that.
"""

from dataclasses import dataclass
from typing import ClassVar

from torch import nn

from trainables.models.base import Model, Shape
from trainables.models.feeding import Normalised


@dataclass(frozen=True)
class SmallResNet(Model):
    """timm's ResNet-D layout with one basic block a stage."""

    small: ClassVar[bool] = True

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        from timm.models.resnet import BasicBlock, ResNet

        stem = {"stem_type": "deep", "stem_width": 8, "avg_down": True}
        widths = (32, 64, 96, 128)
        return Normalised(ResNet(BasicBlock, (1,) * 4, outputs, channels=widths, **stem))  # type: ignore[arg-type]


@dataclass(frozen=True)
class SmallVGG(Model):
    """torchvision's VGG layers with batch normalisation: five convolutions, one dense layer."""

    small: ClassVar[bool] = True

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        from torchvision.models.vgg import make_layers

        features = make_layers([8, "M", 16, "M", 48, 48, "M", 96, "M"], batch_norm=True)
        return Normalised(nn.Sequential(features, *_dense_head(96, outputs)))


@dataclass(frozen=True)
class SmallAlexNet(Model):
    """AlexNet's five convolutions and three poolings, narrower, and with a first stride of 2."""

    small: ClassVar[bool] = True

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        layers: list[nn.Module] = []
        channels = 3
        plan = [(16, 7, True), (32, 5, True), (64, 3, False), (48, 3, False), (48, 3, True)]
        for wider, kernel, pooled in plan:
            convolution = nn.Conv2d(channels, wider, kernel, 1 if layers else 2, kernel // 2)
            # With PyTorch's default weights, a few epochs would be spent at chance.
            nn.init.kaiming_normal_(convolution.weight, nonlinearity="relu")
            pooling = [nn.MaxPool2d(3, 2, 1)] if pooled else []
            layers += [convolution, *pooling, nn.ReLU(inplace=True)]
            channels = wider
        return Normalised(nn.Sequential(*layers, *_dense_head(channels, outputs)))


@dataclass(frozen=True)
class SmallViT(Model):
    """timm's vision transformer: 8 × 8 patches to an image, three blocks of width 64."""

    small: ClassVar[bool] = True

    def build(self, shape: Shape, outputs: int) -> nn.Module:
        from timm.models.vision_transformer import VisionTransformer

        _, height, width = shape
        return Normalised(
            VisionTransformer(
                (height, width),
                (height // 8, width // 8),
                num_classes=outputs,
                global_pool="avg",
                embed_dim=64,
                depth=3,
                num_heads=2,
                mlp_ratio=2,
            )
        )


def _dense_head(channels: int, outputs: int) -> list[nn.Module]:
    pooled = [nn.AdaptiveAvgPool2d(2), nn.Flatten()]
    return [*pooled, nn.Linear(4 * channels, 256), nn.ReLU(inplace=True), nn.Linear(256, outputs)]
