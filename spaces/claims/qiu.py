"""Claims Q1 to Q10, from Qiu et al. 2024. Each function serves the space of its name."""

from study import Claim, Levels, Score
from trainables import CORRUPTIONS, DOMAINS, PHOTOS, OfficeHome

SHAPE, TEXTURE = ["Selfinfo", "Canny"], ["P4", "P8", "P16"]
STAR = {"method": "STAR", "base": "AugMix"}
VANILLA = {"method": "vanilla"}
PAPER_MCE = {
    "vanilla": 0.792,
    "Cutout": 0.797,
    "Mixup": 0.710,
    "CutMix": 0.798,
    "Patch Gaussian": 0.748,
    "AutoAugment": 0.689,
    "AugMix": 0.616,
    "APR": 0.589,
}


def single_cue(levels: Levels, scale: str) -> list[Claim]:
    def score(metric: str, classes: str, cue: str | list[str], paper: float) -> Score:
        cells = {"classes": classes, "cue": cue}
        return Score(f"{metric}/own", cells, paper=paper, learnt=_learnt(scale, classes))

    animals, artifacts, clean, corrupted = (
        score(metric, classes, SHAPE, shape) / score(metric, classes, TEXTURE, texture)
        for metric, classes, shape, texture in [
            ("accuracy", "animals", 0.685, 0.747),
            ("accuracy", "artifacts", 0.70, 0.62),
            ("accuracy", "all", 0.69, 0.693),
            ("corrupted", "all", 0.275, 0.24),
        ]
    )
    p4, p8, p16 = (
        score("accuracy", "all", cue, paper)
        for cue, paper in zip(TEXTURE, (0.76, 0.71, 0.61), strict=True)
    )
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
    papers = {
        "ResNet": (None, None),
        "AlexNet": (0.759, 0.590),
        "VGG": (0.785, 0.669),
        "ViT": (0.925, 0.780),
    }
    rule = [
        Score("bias/animals", cell, paper=animals) > Score("bias/artifacts", cell, paper=artifacts)
        for family, (animals, artifacts) in papers.items()
        for cell in [{"architecture": family, "classes": "all"}]
    ]
    text = "Texture bias is higher for animals than for artifacts, in each architecture"
    return [Claim("Q5", text, rule, learnt=_learnt(scale))]


def biased_training(levels: Levels, scale: str) -> list[Claim]:
    texture, shape = (Score("corrupted/blurs_error", {"cues": c}) for c in ("texture", "shape"))
    text = "Under blurs and elastic warps, training on texture beats training on shape"
    return [Claim("Q6", text, [texture < shape], learnt=_learnt(scale), percent=True)]


def robust_methods(levels: Levels, scale: str) -> list[Claim]:
    def mce(cell: dict[str, str], paper: float) -> Score:
        errors = [f"corrupted/{kind}_error" for kind in CORRUPTIONS]
        return Score("mCE", cell, averages=errors, relative_to={"method": "reference"}, paper=paper)

    star, identical = mce(STAR, 0.574), mce({**STAR, "method": "STAR identi-heads"}, 0.607)
    others = [*(mce({"method": name}, paper) for name, paper in PAPER_MCE.items()), identical]
    texture, shape, debiased = (
        Score(f"corrupted/blurs_{head}_head_error", STAR, paper=paper)
        for head, paper in [("texture", 0.356), ("shape", 0.380), ("debiased", 0.365)]
    )
    rules = {
        "Q7": ("STAR on AugMix has a lower mCE than each other method", [star < o for o in others]),
        "Q7-stylized": (
            "STAR on AugMix has a lower mCE than training on stylised images",
            [star < mce({"method": "Stylized"}, 0.630)],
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
    if isinstance(source, OfficeHome):
        name, change, data = "style", "style", [OfficeHome(d, source.side) for d in DOMAINS]
    else:
        name, change, data = "dataset", "data set", source
    star, vanilla = (Score("shifted/mean", {**cell, "data": data}) for cell in (STAR, VANILLA))
    text = f"STAR on AugMix beats vanilla under a change of {change}"
    learnt = {"val_accuracy": 3 / source.classes}
    return [Claim(f"Q10-{name}", text, [star > vanilla], learnt=learnt, percent=True)]


def _learnt(scale: str, classes: str = "all") -> dict[str, float]:
    """Three times chance."""
    return {"val_accuracy": 3 / len(PHOTOS[scale].labels(classes))}
