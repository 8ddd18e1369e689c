"""Claims Q1 to Q10, from Qiu et al. 2024. Each function serves the space of its name."""

from dataclasses import replace
from statistics import fmean

from spaces.claims import paper_values
from study import Claim, Levels, Score
from trainables import CORRUPTIONS, PACS, PHOTOS, OfficeHome

PAPER = paper_values("qiu")
SHAPE, TEXTURE = ["Selfinfo", "Canny"], ["P4", "P8", "P16"]
STAR = {"method": "STAR", "base": "AugMix"}
VANILLA = {"method": "vanilla"}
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
    texts_and_rules = [
        (
            "Shape tells more, against texture, for artifacts than for animals",
            [artifacts > animals],
        ),
        ("Animals are told better by texture than by shape", [animals < 1]),
        ("Corruption favours shape over texture", [corrupted > clean]),
        ("Smaller tiles tell less", [p4 > p8, p8 > p16]),
    ]
    return [Claim(f"Q{n}", *own, percent=True) for n, own in enumerate(texts_and_rules, 1)]


def texture_bias(levels: Levels, scale: str) -> list[Claim]:
    def bias(family: str, group: str) -> Score:
        cell = {"architecture": family, "classes": "all"}
        return Score(f"bias/{group}", cell, paper=PAPER["bias"].get(family, {}).get(group))

    rule = [bias(f, "animals") > bias(f, "artifacts") for f in ("ResNet", "AlexNet", "VGG", "ViT")]
    text = "Texture bias is higher for animals than for artifacts, in each architecture"
    return [Claim("Q5", text, rule, learnt=_learnt(scale))]


def biased_training(levels: Levels, scale: str) -> list[Claim]:
    texture, shape = (Score("corrupted/blurs_error", {"cues": c}) for c in ("texture", "shape"))
    text = "Under blurs and elastic warps, training on texture beats training on shape"
    return [Claim("Q6", text, [texture < shape], learnt=_learnt(scale), percent=True)]


def matched_cues(levels: Levels, scale: str) -> list[Claim]:
    (original,) = biased_training(levels, scale)
    return [replace(original, id="Q6-matched", text=f"{original.text}, at equal compute")]


def star_features(levels: Levels, scale: str) -> list[Claim]:
    star, identical, augmix = (
        Score("mean error", {"method": method}, averages=ERRORS)
        for method in ("STAR", "STAR identi-heads", "AugMix")
    )
    start = "With features for each head, STAR on AugMix has a lower mean corruption error than"
    rules = {
        "Q7-features": (f"{start} AugMix", [star < augmix]),
        "Q8-features": (f"{start} heads that are trained alike", [star < identical]),
    }
    return [Claim(name, *own, learnt=_learnt(scale), percent=True) for name, own in rules.items()]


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
    rules = {
        "Q7": ("STAR on AugMix has a lower mCE than each other method", [star < o for o in others]),
        "Q7-stylized": (
            "STAR on AugMix has a lower mCE than training on stylised images",
            [star < mce(method="Stylized")],
        ),
        "Q8": ("STAR beats heads that are trained alike, both on AugMix", [star < identical]),
        "Q9": (
            "Under blurs and elastic warps, the texture head beats the other two",
            [texture < shape, texture < debiased],
        ),
        "Q10-attack": (
            "STAR on AugMix beats vanilla under attack",
            [Score(m, STAR) > Score(m, VANILLA) for m in ("fgsm_accuracy", "pgd_accuracy")],
        ),
    }
    return [Claim(name, *own, learnt=_learnt(scale), percent=True) for name, own in rules.items()]


def domain_shift(levels: Levels, scale: str) -> list[Claim]:
    source = levels["data"]
    if isinstance(source, OfficeHome | PACS):
        stand_in = f", on {source.collection}" if isinstance(source, PACS) else ""
        name, change, data = "style", f"style{stand_in}", source.domains
    else:
        name, change, data = "dataset", "data set", source
    star, vanilla = (Score("shifted/mean", {**cell, "data": data}) for cell in (STAR, VANILLA))
    text = f"STAR on AugMix beats vanilla under a change of {change}"
    learnt = {"val_accuracy": 3 / source.classes}
    return [Claim(f"Q10-{name}", text, [star > vanilla], learnt=learnt, percent=True)]


def _learnt(scale: str, classes: str = "all") -> dict[str, float]:
    """Three times chance."""
    return {"val_accuracy": 3 / len(PHOTOS[scale].labels(classes))}
