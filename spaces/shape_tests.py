"""How far does a model rely on shape? The field's tests, for any model.

    python -m study.launch shape_tests --set model=timm/resnet50@best.pt,hf/microsoft/resnet-50
    python -m study.launch shape_tests --set model=resnet18.a1_in1k --set images=FOLDER

Each model is shown cue conflicts, edges and silhouettes, and its features are compared on the
conflicts. With `images`, a folder of class folders, it is also scored with shape, texture or colour
removed. Nothing is trained, so there is one seed, and the intervals are over stimuli.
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
) -> Space:
    models, labelled = short_names(model), None
    if images is not None:
        labelled = View(Part(OwnImages(images, side=224, only_test=True), at_most=most_images))
    return Space(
        present,
        lambda levels, scale: Tested(Pretrained(models[levels["model"]])),
        grid(model=list(models)),
        scales=["laptop"],
        evaluations=shape_evaluations(labelled),
        references=paper_values("geirhos"),
        paper="geirhos",
        figures=drawings("geirhos", *FIGURES),
        effects=["shape_bias", "embedding_shape_bias"],
    )
