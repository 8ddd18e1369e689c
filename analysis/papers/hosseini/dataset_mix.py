"""Figure 6, and the experiments of Section 6.1 on random images."""

from analysis.charts.dots import Dot
from analysis.exhibits import Exhibit
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.hosseini.panels import paper_value, recipe_panel
from analysis.results import Levels, Results
from study.spec.claims import Score

ALONE: Levels = {"regular": "digits", "pairs": "none"}
OWN_LABELS: Levels = {"regular": "digits", "pairs": "letters", "labels": 20}
SAME_LABELS: Levels = {"regular": "digits", "pairs": "letters", "labels": 10}
NOISE_PAIRS: Levels = {"regular": "digits", "pairs": "random"}
MEMORISED: Levels = {"regular": "random"}


def figure_6(results: Results) -> Exhibit:
    rows = {
        "Digits alone": (ALONE, "regular"),
        "(a) With letter pairs, 20 labels": (OWN_LABELS, "letter pairs"),
        "(b) With letter pairs, 10 labels": (SAME_LABELS, "letter pairs"),
    }
    dots = [
        Dot(row, axis, results.score(Score(metric, cell)), paper_value(results, metric, training))
        for row, (cell, training) in rows.items()
        for metric, axis in [
            ("negative_accuracy", "Negative test digits (%)"),
            ("negative_train_accuracy", "Negative training digits (%)"),
        ]
    ]
    panels = [
        *recipe_panel(results, OWN_LABELS, "(a) The letters have labels of their own", side=26),
        *recipe_panel(results, SAME_LABELS, "(b) The letters share the digits' labels", side=26),
    ]
    title = "Figure 6. Accuracy on negative digits, after training with letter pairs"
    return accuracy_figure("figure6", title, results, dots, panels, width=550)


def random_images(results: Results) -> Exhibit:
    rows = {
        "Digits alone: negative test digits": ("negative_accuracy", ALONE, "regular"),
        "(a) Negative test digits": ("negative_accuracy", NOISE_PAIRS, "random pairs"),
        "(b) The memorised noise": ("regular_train_accuracy", MEMORISED, "memorised noise"),
        "(b) Its negatives": ("negative_train_accuracy", MEMORISED, "memorised noise"),
    }
    dots = [
        Dot(
            row,
            "Accuracy (%)",
            results.score(Score(metric, cell)),
            paper_value(results, metric, key),
        )
        for row, (metric, cell, key) in rows.items()
    ]
    panels = [
        *recipe_panel(results, NOISE_PAIRS, "(a) Random images in place of the letters"),
        *recipe_panel(results, MEMORISED, "(b) Random images in place of the digits"),
    ]
    title = "Section 6.1. Training with random images"
    return accuracy_figure("random-images", title, results, dots, panels, width=370)
