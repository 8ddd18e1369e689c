"""A follow-up to batch_norm: does H5 hold on photographs for a network that knows them better?

    python -m study.launch spaces/batch_norm_longer.py --data DIR --until-decided

The laptop network of `batch_norm` is right on half of the photographs, and the paper's on 80%. This
one trains on 25,000 of `cifar10-jpeg` for 16 epochs. `--dry-run` gives the cost.
"""

from dataclasses import replace

from spaces.claims import hosseini
from study import Figure, Levels, Score, Space, grid
from trainables import DIGIT_SELECTION, DIGITS, Accuracy, CIFAR10Jpeg, Training, train

SETUP = replace(DIGITS["laptop"], photographs=25_000, epochs=16).on(CIFAR10Jpeg())
CASES = {f"Case {case}": Score("held_out_accuracy", {"case": case}) for case in (1, 2)}


def config(levels: Levels, scale: str) -> Training:
    return SETUP.training(SETUP.digits) if levels["case"] == 1 else SETUP.case_2(levels["held_out"])


def evaluations(levels: Levels, scale: str) -> dict[str, Accuracy]:
    return {"held_out_accuracy": Accuracy(SETUP.held_out(levels["held_out"]))}


space = Space(
    train,
    config,
    grid(case=[1, 2], held_out=[1, 5, 9]),
    seeds=3,
    scales=("laptop",),
    selection=DIGIT_SELECTION,
    evaluations=evaluations,
    claims=hosseini.batch_norm_longer,
    paper="hosseini",
    figures={
        "figure3": Figure("The held-out class's negatives", CASES, by="held_out", percent=True)
    },
)
