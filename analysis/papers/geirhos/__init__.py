"""Geirhos et al. 2019, and the tests that go with theirs."""

from analysis.papers.geirhos import categories, observers, suppression
from analysis.papers.paper import BundledPaper, BundledSpace, Drawing

DRAWINGS: dict[str, Drawing] = {
    "shape-bias": categories.by_category,
    "shape-bias-table": categories.table,
    "observers": observers.among_others,
    "neighbours": observers.neighbours,
    "scores": observers.scores,
    "differences": observers.differences,
    "wrong": observers.wrong_answers,
    "suppression": suppression.curves,
}
SPACES = {
    "cue_conflict": BundledSpace(
        {"model": str}, "shape_bias", ("shape-bias", "shape-bias-table"), scales=("laptop",)
    )
}
PAPER = BundledPaper("geirhos", DRAWINGS, SPACES)
