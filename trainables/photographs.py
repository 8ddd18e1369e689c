"""What the second paper's spaces share, so that their common cells are the same trials.

`paper` follows section 2.2 of the supplement. The smaller scales' settings are ours, and were
checked against validation accuracy on original images alone.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from study import Grid, Levels, Stage, grid
from trainables.config import Training
from trainables.data.corrupted import Corruptions
from trainables.data.imagenet import CategoryBalancedImageNet, ImageNet64
from trainables.data.offline import PublicPhotographs
from trainables.data.parts import Part
from trainables.data.source import Source
from trainables.data.textured_shapes import TexturedShapes
from trainables.loop import train
from trainables.methods.base import Method
from trainables.methods.mixing import CutMix, Mixup
from trainables.methods.patches import Cutout, PatchGaussian
from trainables.methods.policies import APR, AugMix, AutoAugment
from trainables.methods.star import Star, StarGate
from trainables.models.base import Model
from trainables.models.families import SmallAlexNet, SmallResNet, SmallVGG, SmallViT
from trainables.models.heads import ThreeHeads
from trainables.models.libraries import Architecture
from trainables.operations.base import Operation
from trainables.probes.corruption import CorruptionError
from trainables.probes.groups import Conditions

PHOTO_SEEDS = {"demo": 2, "laptop": 3, "paper": 3}
"""The number of seeds in Qiu et al.'s spaces, by scale."""
GROUPS = ["animals", "artifacts", "all"]
# Each method's own authors' settings, for ImageNet and for CIFAR-10.
METHODS = {
    "vanilla": (Method(), Method()),
    "Cutout": (Cutout(), Cutout()),
    "Mixup": (Mixup(), Mixup(alpha=1.0)),
    "CutMix": (CutMix(), CutMix(probability=0.5)),
    "Patch Gaussian": (PatchGaussian(), PatchGaussian(25 / 32, 25 / 32)),
    "AutoAugment": (AutoAugment(), AutoAugment("cifar10")),
    "AugMix": (AugMix(), AugMix(severity=3)),
    "APR": (APR(), APR(probability=0.6)),
}
STARS = ["STAR identi-heads", "STAR"]
GATE_SHARE_OF_EPOCHS = 0.1
GATE_RATE = 0.01


@dataclass(frozen=True)
class PhotoScale:
    source: Source
    side: int
    recipe: Training
    """With no data yet."""
    models: Mapping[str, tuple[Model, float]]
    """By family, each with its learning rate."""
    cue_severities: tuple[int, ...]

    def labels(self, group: str) -> tuple[int, ...]:
        categories = enumerate(self.source.categories)
        return tuple(label for label, category in categories if group in (category.group, "all"))

    def groups_within(self, trained: str) -> dict[str, tuple[int, ...]]:
        return {group: self.labels(group) for group in GROUPS[:2] if trained in (group, "all")}

    def images(self, group: str = "all", *operations: Operation) -> Part:
        classes = None if group == "all" else self.labels(group)
        return Part(self.source, classes=classes, operations=operations)

    def publishable(self, *operations: Operation) -> Part:
        return Part(PublicPhotographs(self.side), operations=operations)

    def training(self, *parts: Part, family: str = "ResNet") -> Training:
        model, rate = self.models[family]
        return replace(self.recipe, data=parts, model=model, learning_rate=rate)

    @property
    def before_cues(self) -> Conditions:
        return Conditions(Corruptions(self.source), self.cue_severities)

    @property
    def corruption_error(self) -> CorruptionError:
        return CorruptionError(self.images(), Conditions(Corruptions(self.source)))


def method_cells(*others: str) -> Grid:
    """A grid of the training methods that Qiu et al. compare.

    STAR's base augmentation is a factor of its own, since the paper does not give it.
    """
    return grid(method=[*METHODS, *others]) + grid(method=STARS, base=["vanilla", "AugMix"])


def with_method(config: Training, levels: Levels, *, cifar: bool = False) -> Training:
    """The config with the method that a cell of `method_cells` names."""
    if levels["method"] not in STARS:
        return replace(config, method=METHODS[levels["method"]][cifar])
    base, identical = METHODS[levels["base"]][cifar], levels["method"] != "STAR"
    features = levels.get("heads") == "features"
    heads = replace(config, model=ThreeHeads(config.model, features), method=Star(base, identical))
    return replace(
        heads,
        start=Stage("heads", train, heads),
        method=StarGate(base, identical),
        epochs=max(1, round(GATE_SHARE_OF_EPOCHS * config.epochs)),
        # The feature variant has a new classifier to train too.
        learning_rate=config.learning_rate if features else GATE_RATE,
        weight_decay=0.0,
    )


SMALL_MODELS = {
    "ResNet": (SmallResNet(), 0.1),
    "AlexNet": (SmallAlexNet(), 0.02),
    "VGG": (SmallVGG(), 0.05),
    "ViT": (SmallViT(), 0.05),
}
PHOTOS = {
    "demo": PhotoScale(
        TexturedShapes(), 32, Training((), epochs=3, weight_decay=5e-4), SMALL_MODELS, (3,)
    ),
    "laptop": PhotoScale(
        ImageNet64(), 64, Training((), epochs=8, weight_decay=5e-4), SMALL_MODELS, (3,)
    ),
    "paper": PhotoScale(
        CategoryBalancedImageNet(),
        224,
        Training((), epochs=100, weight_decay=1e-4, schedule="constant", drops=(0.6, 0.8)),
        {
            "ResNet": (Architecture("torchvision/resnet50"), 0.025),
            "AlexNet": (Architecture("torchvision/alexnet"), 0.025),
            "VGG": (Architecture("torchvision/vgg16"), 0.025),
            "ViT": (Architecture("timm/vit_base_patch16_224"), 0.025),
        },
        (1, 2, 3, 4, 5),
    ),
}
"""The data, models and recipe of Qiu et al.'s spaces, by scale."""
