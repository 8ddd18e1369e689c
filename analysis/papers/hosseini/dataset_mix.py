"""Figure 6, and the experiments of Section 6.1 on random images."""

from analysis.charts.dots import Dot
from analysis.exhibits import Exhibit
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.hosseini.panels import recipe_panel
from analysis.results import Levels, Results

ALONE: Levels = {"regular": "digits", "pairs": "none"}
OWN_LABELS: Levels = {"regular": "digits", "pairs": "letters", "labels": 20}
SAME_LABELS: Levels = {"regular": "digits", "pairs": "letters", "labels": 10}
NOISE_PAIRS: Levels = {"regular": "digits", "pairs": "random"}
MEMORISED: Levels = {"regular": "random"}


def exhibits(results: Results) -> list[Exhibit]:
    return [_figure_6(results), _random_images(results)]


def _figure_6(results: Results) -> Exhibit:
    rows = {
        "Digits alone": (ALONE, 0.283, 0.291),
        "(a) With letter pairs, 20 labels": (OWN_LABELS, 0.998, 0.998),
        "(b) With letter pairs, 10 labels": (SAME_LABELS, 0.998, 0.998),
    }
    dots = [
        Dot(row, f"Negative {side} digits (%)", results.by_seed(metric, cell), paper)
        for row, (cell, on_test, on_training) in rows.items()
        for side, metric, paper in [
            ("test", "negative_accuracy", on_test),
            ("training", "negative_train_accuracy", on_training),
        ]
    ]
    panels = [
        *recipe_panel(results, OWN_LABELS, "(a) The letters have labels of their own", side=26),
        *recipe_panel(results, SAME_LABELS, "(b) The letters share the digits' labels", side=26),
    ]
    title = "Figure 6. Accuracy on negative digits, after training with letter pairs"
    return accuracy_figure("figure6", title, results, dots, panels, width=550)


def _random_images(results: Results) -> Exhibit:
    rows = {
        "Digits alone: negative test digits": ("negative_accuracy", ALONE, 0.283),
        "(a) Negative test digits": ("negative_accuracy", NOISE_PAIRS, 0.3),
        "(b) The memorised noise": ("regular_train_accuracy", MEMORISED, None),
        "(b) Its negatives": ("negative_train_accuracy", MEMORISED, 0.1),
    }
    dots = [
        Dot(row, "Accuracy (%)", results.by_seed(metric, cell), paper)
        for row, (metric, cell, paper) in rows.items()
    ]
    panels = [
        *recipe_panel(results, NOISE_PAIRS, "(a) Random images in place of the letters"),
        *recipe_panel(results, MEMORISED, "(b) Random images in place of the digits"),
    ]
    title = "Section 6.1. Training with random images"
    return accuracy_figure("random-images", title, results, dots, panels, width=370)
