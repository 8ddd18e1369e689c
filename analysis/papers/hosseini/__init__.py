"""Hosseini et al. 2018."""

from analysis.papers.hosseini import (
    batch_norm,
    dataset_mix,
    init_source,
    negative_classes,
    negative_labels,
    negatives_count,
    recipes,
)
from analysis.papers.space import BundledSpace

SPACES = {
    "negative_labels": BundledSpace(
        {"data": str, "model": str, "training": str},
        "negative_accuracy",
        negative_labels.exhibits,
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
        batch_norm.exhibits,
        ("H5", "H6", "H7", "H9"),
    ),
    "regularizers": BundledSpace(
        {"regularizer": str, "held_out": int}, "held_out_accuracy", recipes.regularizers, ("H8",)
    ),
    "negative_classes": BundledSpace(
        {"classes": int}, "last_two_accuracy", negative_classes.exhibits, ("H10",)
    ),
    "dataset_mix": BundledSpace(
        {"regular": str, "pairs": str, "labels": int},
        "negative_train_accuracy",
        dataset_mix.exhibits,
        ("H11", "H13", "H14"),
    ),
    "negatives_count": BundledSpace(
        {"negatives": int}, "negative_accuracy", negatives_count.exhibits, ("H12",)
    ),
    "init_source": BundledSpace(
        {"init": str, "rate": float},
        "negative_accuracy",
        init_source.exhibits,
        ("H15", "H16", "H17"),
    ),
    "recipe_sensitivity": BundledSpace(
        {"negatives": int, "rate": float, "decay": float, "schedule": str},
        "negative_accuracy",
        recipes.sensitivity,
    ),
}
