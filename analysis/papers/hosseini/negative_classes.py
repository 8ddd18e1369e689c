"""Figure 5. The paper's text gives no values for it."""

from analysis.charts.dots import Dot
from analysis.exhibits import Exhibit
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.hosseini.panels import recipe_panel
from analysis.results import Results
from study.spec.claims import Score

TESTS = {
    "excluded_accuracy": "Negatives of the excluded classes (%)",
    "last_two_accuracy": "Negatives of 8 and 9 (%)",
}


def figure_5(results: Results) -> list[Exhibit]:
    panels = [
        panel
        for letter, count in [("a", 4), ("b", 8)]
        for panel in recipe_panel(
            results, {"classes": count}, f"({letter}) Negatives of classes 0 to {count - 1}"
        )
    ]
    dots = [
        Dot(f"{count} classes", axis, results.score(Score(metric, {"classes": count})))
        for count in results.manifest.factors["classes"]
        for metric, axis in TESTS.items()
    ]
    title = "Figure 5. Test accuracy by how many classes a fixed count of negatives comes from"
    return [accuracy_figure("figure5", title, results, dots, panels)]
