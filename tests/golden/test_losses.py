"""The first losses of each bundled model, method, operation and augmentation.

An upgrade redoes no stored trial unless `REVISION` in `study/planning/code/bundled.py` rises. So if
these numbers change in more than their random draws, raise it. Either way, retake them as
`values.py` says. The tolerance covers the arithmetic of other processors.
"""

import inspect
from dataclasses import replace
from pathlib import Path

import pytest

import trainables as t
from study import Trial
from tests.golden.values import descendants, stored
from trainables.augmentations import Augmentation, Given
from trainables.operations.removals import Bilateral, ChannelSwap, Greying, Smoothing

TOLERANCE = 2e-4
# Deep networks amplify rounding, and torch resizes bytes differently without AVX2.
WIDER_TOLERANCE = 3e-3
PICTURES = t.TexturedShapes(80)
PLAIN = t.Training((t.Part(PICTURES, 20),), t.Softmax(), 2, batch_size=8, learning_rate=0.002)
MODELS = {
    "sVGG": t.SVGG(),
    "sVGG, He and centred": t.SVGG(batch_norm=False, weights="he", centred=True),
    "sVGG, Glorot": t.SVGG(weights="glorot"),
    "MLP": t.MLP(2, 64),
    "Softmax": t.Softmax(),
    "SmallResNet": t.SmallResNet(),
    "SmallVGG": t.SmallVGG(),
    "SmallAlexNet": t.SmallAlexNet(),
    "SmallViT": t.SmallViT(),
    "ThreeHeads": t.ThreeHeads(t.SmallVGG()),
    "ThreeHeads, features": t.ThreeHeads(t.SmallResNet(), features=True),
    "timm": t.Architecture("timm/test_resnet"),
    "torchvision": t.Architecture("torchvision/resnet18"),
}
METHODS = [
    *(t.Mixup(1.0), t.CutMix(), t.Cutout(), t.PatchGaussian()),
    *(t.AutoAugment(), t.AugMix(), t.APR(), t.GroupDRO("label")),
]
STARS = {
    "Star": t.Star(),
    "Star, identical on Mixup": t.Star(t.Mixup(1.0), identical=True),
    "StarGate": t.StarGate(),
}
OPERATIONS = [
    *(t.Negative(), t.Canny(), t.Selfinfo(), t.TileShuffle(4)),
    *(Bilateral(28, 170), Smoothing(7), Greying(0.5), ChannelSwap()),
    *map(t.Corruption, t.CORRUPTIONS),
]
AUGMENTATIONS = [t.RandomCrop(), t.Flip(), t.ColourJitter(), t.Blur(), t.Noise()]
CUES = [t.Tint(), t.CornerPatch()]
RECIPES = {
    "optimizer": "adamw",
    "warmup": 0.5,
    "label_smoothing": 0.2,
    "schedule": "constant",
    "drops": (0.25,),
    "weight_decay": 5.0,
    "balance": ("label",),
}
HEADS = replace(PLAIN, model=t.ThreeHeads(t.MLP(1, 64)), learning_rate=0.05)
CASES = {
    **{name: replace(PLAIN, model=model) for name, model in MODELS.items()},
    **{type(method).__name__: replace(PLAIN, method=method) for method in METHODS},
    **{name: replace(HEADS, method=star) for name, star in STARS.items()},
    **{
        str(operation): replace(PLAIN, data=(t.Part(PICTURES, 20, operations=[operation]),))
        for operation in OPERATIONS
    },
    **{type(change).__name__: replace(PLAIN, augment=(change,)) for change in AUGMENTATIONS},
    **{str(cue): replace(PLAIN, data=(t.Part(t.Planted(PICTURES, cue, 0.5), 20),)) for cue in CUES},
    **{f"{field}={value}": replace(PLAIN, **{field: value}) for field, value in RECIPES.items()},
}


def first_losses(case):
    """The means over the first two steps, and over the next two."""
    source = CASES[case].data[0].source
    trial = Trial(0, "cpu", {source: source.prepare(Path())})
    t.train(CASES[case], trial)
    return [round(metrics["loss"], 6) for metrics in trial.output.history.values()]


@pytest.mark.parametrize("case", CASES)
def test_the_first_losses_are_the_released_ones(case):
    tolerance = WIDER_TOLERANCE if case in [*MODELS, "RandomCrop"] else TOLERANCE
    assert first_losses(case) == pytest.approx(stored("losses")[case], rel=tolerance)


def test_every_bundled_component_is_held():
    bases = (t.Model, t.Method, t.Operation, Augmentation, t.Cue)
    bundled = {kind for base in bases for kind in descendants(base) if not inspect.isabstract(kind)}
    held = set(
        map(type, [*MODELS.values(), *METHODS, *STARS.values(), *OPERATIONS, *AUGMENTATIONS, *CUES])
    )
    assert bundled - held == {Given}  # That one is the user's transform.
    assert CASES.keys() == stored("losses").keys()


def test_no_two_cases_agree_so_each_shows_its_component():
    losses = list(stored("losses").values())
    for place, first in enumerate(losses):
        assert all(first != pytest.approx(other, rel=TOLERANCE) for other in losses[:place]), place
