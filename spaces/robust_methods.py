"""Qiu et al. 2024, Tables 5 and 7: is weighing shape against texture more robust than augmenting?

    python -m study.launch spaces/robust_methods.py

A ResNet trains by each of 11 methods, and is scored under 15 corruptions at 5 severities and two
attacks. `reference` is a plain AlexNet, by whose errors mCE is normalised. Stylized trains on
originals and the user's stylised copies, and is left out without them. On 2 cores `laptop` takes
a little over 2 hours.
"""

from typing import Any

from spaces.claims import drawings, qiu
from study import LeftOut, Levels, Space
from trainables import (
    FGSM,
    PGD,
    PHOTO_SEEDS,
    PHOTOS,
    CategoryBalancedImageNet,
    Part,
    Stylized,
    Training,
    View,
    method_cells,
    train,
    with_method,
)


def config(levels: Levels, scale: str) -> Training | LeftOut:
    setup = PHOTOS[scale]
    if levels["method"] == "reference":
        return setup.training(setup.images(), family="AlexNet")
    if levels["method"] != "Stylized":
        return with_method(setup.training(setup.images()), levels)
    if not isinstance(setup.source, CategoryBalancedImageNet):
        return LeftOut("the drawn shapes have no stylised copies; use --scale laptop")
    return setup.training(setup.images(), Part(Stylized(setup.source)))


def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
    setup = PHOTOS[scale]
    test = View(setup.images())
    return {
        "corrupted": setup.corruption_error,
        "fgsm_accuracy": FGSM(test),
        "pgd_accuracy": PGD(test),
    }


space = Space(
    train,
    config,
    method_cells("Stylized", "reference"),
    seeds=PHOTO_SEEDS,
    scales=tuple(PHOTOS),
    evaluations=evaluations,
    claims=qiu.robust_methods,
    references=qiu.PAPER,
    paper="qiu",
    figures=drawings("qiu", "table5-heat", "table5", "errors", "table7", "gate", "attacks"),
    effects=["corrupted/mean_error"],
)
