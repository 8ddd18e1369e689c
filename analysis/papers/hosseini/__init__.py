"""Hosseini et al. 2018."""

from dataclasses import replace
from typing import Any

from analysis.papers.hosseini import (
    batch_norm,
    dataset_mix,
    init_source,
    negative_classes,
    negative_labels,
    negatives_count,
    recipes,
)
from analysis.papers.paper import BundledPaper, BundledSpace, Drawing
from study.spec.claims import Claim, Contrast

DRAWINGS: dict[str, Drawing] = {
    "figure1": negative_labels.figure_1,
    "figure2": negative_labels.figure_2,
    "models": negative_labels.other_models,
    "table1": negative_labels.table_1,
    "figure3": batch_norm.figure_3,
    "figure4": batch_norm.figure_4,
    "table2": batch_norm.table_2,
    "regularizers": recipes.regularizers,
    "figure5": negative_classes.figure_5,
    "figure6": dataset_mix.figure_6,
    "random-images": dataset_mix.random_images,
    "figure7": negatives_count.figure_7,
    "figure8": init_source.figure_8,
    "initial-weights": init_source.initial_weights,
    "recipes": recipes.sensitivity,
}
SPACES = {
    "negative_labels": BundledSpace(
        {"data": str, "model": str, "training": str},
        "negative_accuracy",
        ("figure1", "figure2", "models", "table1"),
        ("H1", "H2", "H3", "H4"),
    ),
    "batch_norm": BundledSpace(
        {
            "data": str,
            "model": str,
            "batch_norm": bool,
            "recipe": str,
            "case": int,
            "held_out": int,
        },
        "held_out_accuracy",
        ("figure3", "figure4", "table2"),
        ("H5", "H6", "H7", "H9"),
    ),
    "regularizers": BundledSpace(
        {"regularizer": str, "held_out": int}, "held_out_accuracy", ("regularizers",), ("H8",)
    ),
    "negative_classes": BundledSpace({"classes": int}, "last_two_accuracy", ("figure5",), ("H10",)),
    "dataset_mix": BundledSpace(
        {"regular": str, "pairs": str, "labels": int},
        "negative_train_accuracy",
        ("figure6", "random-images"),
        ("H11", "H13", "H14"),
    ),
    "negatives_count": BundledSpace(
        {"negatives": int}, "negative_accuracy", ("figure7",), ("H12",)
    ),
    "init_source": BundledSpace(
        {"init": str, "rate": float},
        "negative_accuracy",
        ("figure8", "initial-weights"),
        ("H15", "H16", "H17"),
    ),
    "recipe_sensitivity": BundledSpace(
        {"negatives": int, "rate": float, "decay": float, "schedule": str},
        "negative_accuracy",
        ("recipes",),
    ),
}


def set_beside(claim: Claim) -> Claim:
    if claim.id.startswith("H9"):
        return replace(claim, beside=[claim.scores[0] > 0])

    def in_case_1(**changes: Any) -> list[Contrast]:
        return [
            contrast.with_scores(
                lambda s: replace(s, **changes) if s.levels.get("case") == 1 else s
            )
            for contrast in claim.rule
        ]

    # H5 and H6 cite the paper's case 1, which is scored on all test negatives.
    return replace(claim, rule=in_case_1(paper=None), beside=in_case_1(metric="negative_accuracy"))


PAPER = BundledPaper("hosseini", DRAWINGS, SPACES, set_beside)
