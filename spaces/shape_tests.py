"""How far does a model rely on shape? The field's tests, for any model.

    python -m study.launch shape_tests --set model=timm/resnet50@best.pt,hf/microsoft/resnet-50
    python -m study.launch shape_tests --set model=resnet18.a1_in1k --set images=FOLDER

Each model is shown cue conflicts, edges and silhouettes, and its features are compared on the
conflicts. With `images`, a folder of class folders, it is also scored with shape, texture or colour
removed. Nothing is trained, so there is one seed, and the intervals are over stimuli.

`side`, `mean` and `std` replace what the models' files say of their pixels. For a model with
classes of its own, `categories=tabby:cat,beagle:dog` says which of the 16 categories they are.
"""

from pathlib import Path

from spaces.claims import drawings, paper_values
from study import Space, grid
from trainables import (
    OwnImages,
    Part,
    Pretrained,
    Tested,
    View,
    present,
    shape_evaluations,
    short_names,
)

FIGURES = ["observers", "scores", "shape-bias", "neighbours", "suppression", "differences", "wrong"]


def space(
    model: tuple[str, ...] = ("timm/resnet18.a1_in1k",),
    images: Path | None = None,
    most_images: int = 1000,
    side: int | None = None,
    mean: tuple[float, ...] | None = None,
    std: tuple[float, ...] | None = None,
    categories: tuple[str, ...] = (),
) -> Space:
    models, labelled = short_names(model), None
    mapped = dict(pair.rpartition(":")[::2] for pair in categories)
    if images is not None:
        labelled = View(Part(OwnImages(images, side=224, only_test=True), at_most=most_images))
    return Space(
        present,
        lambda levels, scale: Tested(
            Pretrained(models[levels["model"]], side=side, mean=mean, std=std)
        ),
        grid(model=list(models)),
        scales=["laptop"],
        evaluations=shape_evaluations(labelled, mapped or None),
        references=paper_values("geirhos"),
        paper="geirhos",
        figures=drawings("geirhos", *FIGURES),
        effects=["shape_bias", "embedding_shape_bias"],
    )
