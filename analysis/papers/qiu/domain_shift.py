"""Section 2.2. The supplement gives no values for it."""

from analysis.charts.dots import Dot
from analysis.exhibits import Exhibit
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.qiu.methods import about_heads, method_name
from analysis.results import Results


def shift(results: Results) -> list[Exhibit]:
    dots = [
        Dot(
            method_name(cell.levels),
            f"From {str(cell.levels['data']).removeprefix('Office-Home ')} (%)",
            results.values(cell, "shifted/mean"),
        )
        for cell in results.manifest.cells
    ]
    run = {dot.row for dot in dots if dot.values}
    dots = [dot for dot in dots if dot.row in run] or dots
    title = "Section 2.2. Accuracy on the other domains, or on the shifted set"
    width = 150 * max(3, len({dot.axis for dot in dots}))
    return [accuracy_figure("shift", title, results, dots, note=about_heads(results), width=width)]
