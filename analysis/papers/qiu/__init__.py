"""Qiu et al. 2024."""

from analysis.papers.qiu import domain_shift, robustness, single_cue, texture_bias
from analysis.papers.space import BundledSpace

SPACES = {
    "single_cue": BundledSpace(
        {"classes": str, "cue": str}, "accuracy/own", single_cue.exhibits, ("Q1", "Q2", "Q3", "Q4")
    ),
    "texture_bias": BundledSpace(
        {"architecture": str, "classes": str}, "bias/animals", texture_bias.exhibits, ("Q5",)
    ),
    "biased_training": BundledSpace(
        {"cues": str}, "corrupted/mean_error", robustness.biased_training, ("Q6",)
    ),
    "robust_methods": BundledSpace(
        {"method": str, "base": str},
        "corrupted/mean_error",
        robustness.methods,
        ("Q7", "Q7-stylized", "Q8", "Q9", "Q10-attack"),
    ),
    "domain_shift": BundledSpace(
        {"data": str, "method": str, "base": str},
        "shifted/mean",
        domain_shift.exhibits,
        ("Q10-style", "Q10-dataset"),
        scales=("laptop", "paper"),
        needs="It needs Office-Home, or for CIFAR-10 a folder cifar10-shifted.",
    ),
}
