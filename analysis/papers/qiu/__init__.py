"""Qiu et al. 2024."""

from dataclasses import replace

from analysis.papers.paper import BundledPaper, BundledSpace, Drawing
from analysis.papers.qiu import domain_shift, robustness, single_cue, texture_bias
from study.spec.claims import Claim, Score

DRAWINGS: dict[str, Drawing] = {
    "figure1": single_cue.figure_1,
    "figure2": single_cue.figure_2,
    "cues": single_cue.by_cue,
    "table4": single_cue.table_4,
    "figure3": texture_bias.figure_3,
    "table6": texture_bias.table_6,
    "added-cues": robustness.added_cues,
    "errors": robustness.raw_errors,
    "table5-heat": robustness.table_5_heat,
    "table5": robustness.table_5,
    "table7": robustness.table_7,
    "gate": robustness.gate,
    "attacks": robustness.attacks,
    "shift": domain_shift.shift,
}
SPACES = {
    "single_cue": BundledSpace(
        {"classes": str, "cue": str},
        "accuracy/own",
        ("figure1", "figure2", "cues", "table4"),
        ("Q1", "Q2", "Q3", "Q4"),
    ),
    "texture_bias": BundledSpace(
        {"architecture": str, "classes": str}, "bias/animals", ("figure3", "table6"), ("Q5",)
    ),
    "biased_training": BundledSpace(
        {"cues": str}, "corrupted/mean_error", {"cues": "added-cues", "errors": "errors"}, ("Q6",)
    ),
    "robust_methods": BundledSpace(
        {"method": str, "base": str},
        "corrupted/mean_error",
        ("table5-heat", "table5", "errors", "table7", "gate", "attacks"),
        ("Q7", "Q7-stylized", "Q8", "Q9", "Q10-attack"),
    ),
    "domain_shift": BundledSpace(
        {"data": str, "method": str, "base": str},
        "shifted/mean",
        ("shift",),
        ("Q10-style", "Q10-dataset"),
        scales=("laptop", "paper"),
        needs="It needs Office-Home, or for CIFAR-10 a folder cifar10-shifted.",
    ),
}


def set_beside(claim: Claim) -> Claim:
    if claim.id.startswith("Q8"):
        corrupted, clean = (
            Score(metric, claim.scores[0].levels) - Score(metric, claim.scores[1].levels)
            for metric in ("corrupted/mean_error", "corrupted/clean_error")
        )
        return replace(claim, beside=[corrupted > clean])
    stars = (contrast.terms[0].score for contrast in claim.rule)
    return replace(claim, beside=[star > _augmix_alone(star) for star in stars])


def _augmix_alone(star: Score) -> Score:
    levels = {factor: level for factor, level in star.levels.items() if factor != "base"}
    return Score(star.metric, {**levels, "method": "AugMix"})


PAPER = BundledPaper("qiu", DRAWINGS, SPACES, set_beside)
