"""Geirhos et al. 2019: does a pretrained ImageNet model follow the shape or the texture?

    python -m study.launch cue_conflict --scale laptop --data DIR
    python -m study.launch cue_conflict --scale laptop --data DIR --set model=NAME,NAME

Each stimulus has the shape of one of 16 categories and the texture of another. Shape bias is the
share of answers that follow the shape, among those that follow either. Nothing is trained, so
there is one seed. The two default models take about 2 minutes on 2 cores.
"""

from spaces.claims import drawings, paper_values
from study import Levels, Space, grid
from trainables import Pretrained, ShapeBiasTest, measure_shape_bias


def config(levels: Levels, scale: str) -> ShapeBiasTest:
    return ShapeBiasTest(Pretrained(levels["model"]))


def space(model: tuple[str, ...] = ("resnet18.a1_in1k", "resnet50.a1_in1k")) -> Space:
    paper = paper_values("geirhos")
    return Space(
        measure_shape_bias,
        config,
        grid(model=model),
        scales=["laptop"],
        references=paper,
        paper="geirhos",
        figures=drawings("geirhos", "shape-bias", "shape-bias-table"),
        effects=["shape_bias"],
    )
