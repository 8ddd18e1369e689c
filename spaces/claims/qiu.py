"""Claims Q1 to Q10, from Qiu et al. 2024. Each function serves the space of its name."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from spaces.claims import claim_texts, paper_values
from study import Claim, Levels, Score
from trainables import CORRUPTIONS, PACS, PHOTOS, OfficeHome

PAPER, TEXT = paper_values("qiu"), claim_texts("qiu")
SHAPE, TEXTURE = ["Selfinfo", "Canny"], ["P4", "P8", "P16"]
STAR = {"method": "STAR", "base": "AugMix"}
VANILLA, AUGMIX = {"method": "vanilla"}, {"method": "AugMix"}
ERRORS = [f"corrupted/{kind}_error" for kind in CORRUPTIONS]
AUGMENTATIONS = ["Cutout", "Mixup", "CutMix", "Patch Gaussian", "AutoAugment", "AugMix", "APR"]


def single_cue(levels: Levels, scale: str) -> list[Claim]:
    def score(metric: str, classes: str, cue: str | list[str]) -> Score:
        cells, by_cue = {"classes": classes, "cue": cue}, PAPER[metric][classes][classes]
        paper = by_cue[cue] if isinstance(cue, str) else round(fmean(by_cue[c] for c in cue), 3)
        return Score(f"{metric}/own", cells, paper=paper, learnt=_learnt(scale, classes))

    animals, artifacts, clean, corrupted = (
        score(metric, classes, SHAPE) / score(metric, classes, TEXTURE)
        for metric, classes in [
            ("accuracy", "animals"),
            ("accuracy", "artifacts"),
            ("accuracy", "all"),
            ("corrupted", "all"),
        ]
    )
    p4, p8, p16 = (score("accuracy", "all", cue) for cue in TEXTURE)
    rules = {
        "Q1": [artifacts > animals],
        "Q2": [animals < 1],
        "Q3": [corrupted > clean],
        "Q4": [p4 > p8, p8 > p16],
    }
    return [Claim(name, TEXT[name], rule, percent=True) for name, rule in rules.items()]


def texture_bias(levels: Levels, scale: str) -> list[Claim]:
    def bias(family: str, group: str) -> Score:
        cell = {"architecture": family, "classes": "all"}
        return Score(f"bias/{group}", cell, paper=PAPER["bias"].get(family, {}).get(group))

    rule = [bias(f, "animals") > bias(f, "artifacts") for f in ("ResNet", "AlexNet", "VGG", "ViT")]
    return [_claim("Q5", rule, scale)]


def biased_training(levels: Levels, scale: str) -> list[Claim]:
    texture, shape = (Score("corrupted/blurs_error", {"cues": c}) for c in ("texture", "shape"))
    return [_claim("Q6", [texture < shape], scale)]


def matched_cues(levels: Levels, scale: str) -> list[Claim]:
    (original,) = biased_training(levels, scale)
    return [replace(original, id="Q6-matched", text=f"{original.text}, at equal compute")]


def star_features(levels: Levels, scale: str) -> list[Claim]:
    star, identical, augmix = (
        Score("mean error", {"method": method}, averages=ERRORS)
        for method in ("STAR", "STAR identi-heads", "AugMix")
    )
    return [
        _claim("Q7-features", [star < augmix], scale),
        _claim("Q8-features", [star < identical], scale),
    ]


def robust_methods(levels: Levels, scale: str) -> list[Claim]:
    def mce(**cell: str) -> Score:
        paper = PAPER["mCE"][" on ".join(cell.values())]
        return Score("mCE", cell, averages=ERRORS, relative_to={"method": "reference"}, paper=paper)

    star, identical = mce(**STAR), mce(method="STAR identi-heads", base="AugMix")
    others = [*(mce(method=name) for name in ("vanilla", *AUGMENTATIONS)), identical]
    accuracy = PAPER["heads"]["blurs"]
    texture, shape, debiased = (
        Score(f"corrupted/blurs_{head}_head_error", STAR, paper=round(1 - accuracy[head], 3))
        for head in ("texture", "shape", "debiased")
    )
    corrupted, clean = (
        Score(f"corrupted/{kind}_error", identical.levels) - Score(f"corrupted/{kind}_error", STAR)
        for kind in ("mean", "clean")
    )
    vanilla, augmix = (
        [Score(attack, STAR) > Score(attack, other) for attack in ("fgsm_accuracy", "pgd_accuracy")]
        for other in (VANILLA, AUGMIX)
    )
    return [
        _claim("Q7", [star < other for other in others], scale),
        _claim("Q7-stylized", [star < mce(method="Stylized")], scale),
        _claim("Q8", [star < identical], scale, beside=[corrupted > clean]),
        _claim("Q9", [texture < shape, texture < debiased], scale),
        _claim("Q10-attack", vanilla, scale, beside=augmix),
    ]


def domain_shift(levels: Levels, scale: str, shifted: str) -> list[Claim]:
    source = levels["data"]
    if isinstance(source, OfficeHome | PACS):
        name, data = "Q10-style", source.domains
        where = f", on {source.collection}" if isinstance(source, PACS) else ""
    else:
        name, data, where = "Q10-dataset", source, f", from {source.name} to {shifted}"
    star, vanilla, augmix = (
        Score("shifted/mean", {**cell, "data": data}) for cell in (STAR, VANILLA, AUGMIX)
    )
    learnt = {"val_accuracy": 3 / source.classes}
    text = TEXT[name] + where
    return [
        Claim(name, text, [star > vanilla], learnt=learnt, percent=True, beside=[star > augmix])
    ]


def _claim(name: str, rule: list[Any], scale: str, beside: Sequence[Any] = ()) -> Claim:
    return Claim(name, TEXT[name], rule, learnt=_learnt(scale), percent=True, beside=beside)


def _learnt(scale: str, classes: str = "all") -> dict[str, float]:
    """Three times chance."""
    return {"val_accuracy": 3 / len(PHOTOS[scale].labels(classes))}
