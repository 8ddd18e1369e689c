"""What the report adds to manifests that earlier releases stored."""

from dataclasses import replace
from typing import Any

from analysis.papers import SPACES, bundled_papers
from study.spec.claims import Claim, Contrast, Score
from study.spec.figures import Drawn, question_in
from study.store.catalog import Catalog
from study.store.manifest import Manifest

NEGATIVE, HELD_OUT, ERROR = "negative_accuracy", "held_out_accuracy", "corrupted/mean_error"
FIRST_SPACES = {
    "negative_labels": ("data model training", NEGATIVE, "figure1 figure2 models table1"),
    "batch_norm": (
        "data model batch_norm recipe case held_out",
        HELD_OUT,
        "figure3 figure4 table2",
    ),
    "regularizers": ("regularizer held_out", HELD_OUT, "regularizers"),
    "negative_classes": ("classes", "last_two_accuracy", "figure5"),
    "dataset_mix": ("regular pairs labels", "negative_train_accuracy", "figure6 random-images"),
    "negatives_count": ("negatives", NEGATIVE, "figure7"),
    "init_source": ("init rate", NEGATIVE, "figure8 initial-weights"),
    "recipe_sensitivity": ("negatives rate decay schedule", NEGATIVE, "recipes"),
    "single_cue": ("classes cue", "accuracy/own", "figure1 figure2 cues table4"),
    "texture_bias": ("architecture classes", "bias/animals", "figure3 table6"),
    "biased_training": ("cues", ERROR, "cues=added-cues errors"),
    "robust_methods": ("method base", ERROR, "table5-heat table5 errors table7 gate attacks"),
    "domain_shift": ("data method base", "shifted/mean", "shift"),
    "cue_conflict": ("model", "shape_bias", "shape-bias shape-bias-table"),
}
"""The bundled spaces of 0.1.0: their factors, the metric of their effects, and their figures."""


def upgraded(manifest: Manifest, catalog: Catalog) -> Manifest:
    if manifest.figures is None and manifest.space in FIRST_SPACES:
        manifest = _with_figures(manifest, catalog)
    if manifest.versions is None and manifest.paper in ("hosseini", "qiu"):
        manifest = replace(
            manifest, claims=[c if c.beside else _with_beside(c) for c in manifest.claims]
        )
    return manifest


def _with_figures(manifest: Manifest, catalog: Catalog) -> Manifest:
    """0.1.0 named no figures. A user's space that only has a bundled one's name gets none."""
    factors, metric, figures = FIRST_SPACES[manifest.space]
    records = filter(None, (catalog.result(*trial) for trial in manifest.trials.items()))
    bundled = all(record.function.startswith("trainables.") for record in records)
    if not bundled or set(factors.split()) != set(manifest.factors):
        return manifest
    (paper,) = (key for key, paper in bundled_papers().items() if manifest.space in paper.spaces)
    names = (figure.split("=") for figure in figures.split())
    named: dict[str, Drawn] = {name[0]: f"{paper}/{name[-1]}" for name in names}
    question = question_in((SPACES / f"{manifest.space}.py").read_text("utf-8").split('"""')[1])
    return replace(manifest, figures=named, effects=[metric], paper=paper, question=question)


def _with_beside(claim: Claim) -> Claim:
    """The papers' claims were stored without the contrasts that now stand beside them."""

    def changed(factor: str, level: object, **changes: Any) -> list[Contrast]:
        def change(score: Score) -> Score:
            return replace(score, **changes) if score.levels.get(factor) == level else score

        return [contrast.with_scores(change) for contrast in claim.rule]

    number, scores = claim.id.partition("-")[0], claim.scores
    if number in ("H5", "H6") and claim.id != "H5-longer":
        rule, beside = changed("case", 1, paper=None), changed("case", 1, metric=NEGATIVE)
        return replace(claim, rule=rule, beside=beside)
    if claim.id == "H9":
        return replace(claim, beside=[scores[0] > 0])
    if claim.id == "Q8":
        corrupted, clean = (
            Score(metric, scores[0].levels) - Score(metric, scores[1].levels)
            for metric in (ERROR, "corrupted/clean_error")
        )
        return replace(claim, beside=[corrupted > clean])
    if number == "Q10":
        augmix = {**scores[1].levels, "method": "AugMix"}
        return replace(claim, beside=changed("method", "vanilla", levels=augmix))
    return claim
