"""Figure 7."""

from analysis.charts.dots import Dot, dots_evidence
from analysis.charts.lines import line_plot
from analysis.charts.theme import themed
from analysis.exhibits import Figure
from analysis.papers.hosseini.panels import paper_value
from analysis.results import Results
from study.spec.claims import Score

ACROSS = "Letter pairs (regular + negative) added to training"


def figure_7(results: Results) -> Figure:
    curve = paper_value(results, "negative_accuracy", "some letter pairs") or {}
    marks = {0: paper_value(results, "negative_accuracy", "regular")}
    marks |= {int(count): share for count, share in curve.items()}
    levels = [int(level or 0) for level in results.manifest.factors["negatives"]]
    dots = {
        n: Dot(n, "", results.score(Score("negative_accuracy", {"negatives": n})), marks.get(n))
        for n in sorted({*levels, *marks})
    }
    up = "Accuracy on negative test digits (%)"
    chart = line_plot([*dots.values()], ACROSS, up, percent=True, log=True, field="negatives")
    title = "Figure 7. Accuracy on negative digits, by the number of letter pairs in training"
    evidence = dots_evidence([dots[n] for n in levels], percent=True)
    return Figure("figure7", themed(chart, title, results.origin, evidence))
