"""All the tests, under the names that the manual gives their metrics."""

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


def shape_evaluations(labelled: View | None = None) -> dict[str, Any]:
    """Every test of shape bias, by name. Suppression needs `labelled` pictures."""
    return {
        "shape_bias": ShapeBias(),
        "edge_accuracy": EdgeAccuracy(),
        "silhouette_accuracy": SilhouetteAccuracy(),
        "embedding_shape_bias": EmbeddingShapeBias(),
        "untrained_embedding_shape_bias": EmbeddingShapeBias(untrained=True),
        **({"kept": Suppression(labelled)} if labelled else {}),
        "observers": KnownObservers(),
    }
