"""Qiu et al. 2024, Section 2.2: do the methods help when the style or the data set changes?

    python -m study.launch spaces/domain_shift.py --scale laptop --data DIR

A pretrained ResNet-18 is tuned on one domain of Office-Home and scored on the other three. Another
network trains on CIFAR-10 and is scored on the user's `cifar10-shifted`. Cells whose folder is
absent are left out, and `--stand-in pacs-64px` puts the four domains of PACS in place of
Office-Home's. `--set shifted=FOLDER` names another shifted set, and `--set all_methods=false` keeps
the three methods that the claims compare. The supplement gives the recipes, and no results.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from spaces.claims import drawings, qiu
from study import Levels, Space, grid
from trainables import (
    CIFAR10,
    DOMAINS,
    PACS,
    PHOTOS,
    MeanAccuracy,
    OfficeHome,
    OwnImages,
    Part,
    Pretrained,
    Training,
    View,
    method_cells,
    train,
    with_method,
)

WEIGHTS = Pretrained("timm/resnet18.a1_in1k")
TUNING: dict[str, Any] = {"laptop": {"epochs": 3, "learning_rate": 0.025}, "paper": {}}
PAPER_DROPS = {"drops": (0.3, 0.4, 0.8, 0.95), "drop_factor": 0.2}
CIFAR: dict[str, Any] = {"laptop": {}, "paper": {"epochs": 200, "batch_size": 128, **PAPER_DROPS}}
CIFAR_IMAGES = {"laptop": 10_000, "paper": None}
COMPARED = grid(method=["vanilla", "AugMix"]) + grid(method=["STAR"], base=["AugMix"])


class Shifted(OwnImages):
    optional = True


def config(levels: Levels, scale: str) -> Training:
    source = levels["data"]
    if isinstance(source, OfficeHome | PACS):
        plain = replace(PHOTOS[scale].training(Part(source)), **TUNING[scale])
        return with_method(replace(plain, model=WEIGHTS.architecture, start=WEIGHTS), levels)
    plain = PHOTOS[scale].training(Part(source, CIFAR_IMAGES[scale]))
    return with_method(replace(plain, weight_decay=5e-4, **CIFAR[scale]), levels, cifar=True)


def space(shifted: Path = Path("cifar10-shifted"), all_methods: bool = True) -> Space:
    def evaluations(levels: Levels, scale: str) -> dict[str, MeanAccuracy]:
        if not isinstance(source := levels["data"], OfficeHome | PACS):
            pictures = Part(Shifted(shifted, side=32, test_set_for=source))
            return {"shifted": MeanAccuracy({"pictures": View(pictures)})}
        others = (other for other in source.domains if other != source)
        return {"shifted": MeanAccuracy({o.domain: View(Part(o), "all") for o in others})}

    return Space(
        train,
        config,
        grid={
            scale: grid(data=[*(OfficeHome(d, PHOTOS[scale].side) for d in DOMAINS), CIFAR10()])
            * (method_cells() if all_methods else COMPARED)
            for scale in TUNING
        },
        seeds=3,
        scales=tuple(TUNING),
        evaluations=evaluations,
        claims=partial(qiu.domain_shift, shifted=shifted.name),
        paper="qiu",
        figures=drawings("qiu", "shift"),
        effects=["shifted/mean"],
    )
