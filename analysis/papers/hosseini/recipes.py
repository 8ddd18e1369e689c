"""What regularisers change (Section 5.1), and what our own choice of recipe does."""

from analysis.charts.dots import Dot
from analysis.exhibits import Exhibit
from analysis.papers.accuracies import accuracy_figure
from analysis.results import Results
from study.spec.claims import Score

RECIPE = ("rate", "decay", "schedule")


def regularizers(results: Results) -> list[Exhibit]:
    factors = results.manifest.factors
    dots = [
        Dot(str(name), axis, results.score(Score(metric, {"regularizer": name})))
        for name in factors["regularizer"]
        for metric, axis in [
            ("val_accuracy", "Validation images (%)"),
            ("held_out_accuracy", "The held-out class's negatives (%)"),
        ]
    ]
    title = "Section 5.1. Accuracy in case 2, by regulariser"
    note = f"Held-out classes: {', '.join(map(str, factors['held_out']))}."
    return [accuracy_figure("regularizers", title, results, dots, note=note, width=540)]


def sensitivity(results: Results) -> list[Exhibit]:
    cells = results.manifest.cells
    ours = {factor: cells[0].levels[factor] for factor in RECIPE}
    dots = []
    for cell in cells:
        changes = [f"{f} {cell.levels[f]}" for f in RECIPE if cell.levels[f] != ours[f]]
        dots.append(
            Dot(
                ", ".join(changes).capitalize() or "Our recipe",
                f"With {cell.levels['negatives']:,} letter pairs (%)",
                results.score(Score("negative_accuracy", cell.levels)),
            )
        )
    title = "Accuracy on negative test digits, when our recipe is changed"
    note = f"Not in the paper. Our recipe: {', '.join(f'{f} {v}' for f, v in ours.items())}."
    return [accuracy_figure("recipes", title, results, dots, note=note, width=500)]
