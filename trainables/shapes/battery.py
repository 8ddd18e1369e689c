"""All the tests, under the names that the manual gives their metrics."""

from collections.abc import Mapping
from typing import Any

from trainables.data.parts import View
from trainables.shapes.embeddings import EmbeddingShapeBias
from trainables.shapes.recognition import (
    EdgeAccuracy,
    KnownObservers,
    ShapeBias,
    SilhouetteAccuracy,
)
from trainables.shapes.suppression import Suppression


def shape_evaluations(
    labelled: View | None = None, categories: Mapping[Any, str] | None = None
) -> dict[str, Any]:
    """Every test of shape bias, by name. Suppression needs `labelled` pictures."""
    return {
        "shape_bias": ShapeBias(categories=categories),
        "edge_accuracy": EdgeAccuracy(categories=categories),
        "silhouette_accuracy": SilhouetteAccuracy(categories=categories),
        "embedding_shape_bias": EmbeddingShapeBias(),
        "untrained_embedding_shape_bias": EmbeddingShapeBias(untrained=True),
        **({"kept": Suppression(labelled)} if labelled else {}),
        # They chose among all 16 categories, and so cannot stand beside a model that has fewer.
        **({} if categories else {"observers": KnownObservers()}),
    }
