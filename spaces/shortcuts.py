"""When colour predicts the label, does a network still learn the shape, and which remedy helps?

    python -m study.launch shortcuts
    python -m study.launch shortcuts --set images=FOLDER

sVGG trains on tinted digits, or on your pictures, by the recipe of Hosseini et al. `strength` is
the share whose tint is their class's own. At 1 / classes the tint tells nothing, and below that it
rules a class out. A conflict is a test picture with another class's tint. GroupDRO has balanced
batches, as its authors' does.
"""

from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from study import Claim, Figure, Levels, Score, Space, grid
from trainables import (
    DIGIT_SEEDS,
    DIGIT_SELECTION,
    DIGITS,
    AboveChance,
    ByGroup,
    CueReliance,
    GroupDRO,
    OwnImages,
    Part,
    Planted,
    Tint,
    Training,
    View,
    retrain_last_layer,
    train,
)

STRENGTHS, BY = [0.1, 0.9, 0.99, 1], ("label", "cue")
REMEDIES = ["balanced", "GroupDRO", "retrained"]
RELIANCE = {
    "Right, cue agreeing": "cue/agreeing",
    "Right, cue conflicting": "cue/conflicting",
    "Right, cue removed": "cue/removed",
    "Conflicts answered by the cue": "cue/follows_cue",
}
OF_GROUPS = {
    "Worst group": "by_group/worst",
    "Mean, each group alike": "by_group/mean",
    "Weighted as in training": "by_group/weighted",
}
LABELS = {
    "strength": "Share of training pictures with their class's tint",
    "remedy": "Remedy",
    "remedy=": "{}",
    "remedy=none": "No remedy",
    "remedy=balanced": "Balanced batches",
    "remedy=retrained": "Last layer retrained",
}


def figure(title: str, metrics: dict[str, str], levels: dict[str, Any], **look: Any) -> Figure:
    scores = {name: Score(metric, levels) for name, metric in metrics.items()}
    return Figure(title, scores, percent=True, axis="Test pictures", labels=LABELS, **look)


def claim(name: str, text: str, *rule: Any, figure: str = "reliance") -> Claim:
    return Claim(name, text, rule, learnt={"val_above_chance": 0.05}, percent=True, figure=figure)


def on_conflicts(strength: float, remedy: str = "none", metric: str = "conflicting") -> Score:
    return Score(f"cue/{metric}", {"strength": strength, "remedy": remedy})


def helps(name: str, words: str, remedy: str) -> Claim:
    text = f"At strength 0.99, {words} raises accuracy on conflicts"
    return claim(name, text, on_conflicts(0.99, remedy) > on_conflicts(0.99), figure="remedies")


FALLS = [on_conflicts(weaker) > on_conflicts(stronger) for weaker, stronger in pairwise(STRENGTHS)]
BY_COLOUR = on_conflicts(1, metric="follows_cue")
CLAIMS = [
    claim(
        "S1", "With no remedy, accuracy on conflicts falls from each strength to the next", *FALLS
    ),
    claim("S2", "At strength 1, most conflicts are answered by colour", BY_COLOUR > 0.5),
    helps("S3", "balancing", "balanced"),
    helps("S4", "GroupDRO", "GroupDRO"),
    helps("S5", "retraining", "retrained"),
]
PLAIN, STRONG = {"remedy": "none"}, {"strength": 0.99}
FIGURES = {
    "reliance": figure("Reliance on the cue", RELIANCE, PLAIN, kind="lines", by="strength"),
    "remedies": figure("Remedies at strength 0.99", RELIANCE, STRONG, by="remedy"),
    "groups": figure("Groups at strength 0.99", OF_GROUPS, STRONG, kind="table", by="remedy"),
}


def space(images: Path | None = None, side: int = 32) -> Space:
    def config(levels: Levels, scale: str) -> Training:
        digits = DIGITS[scale].digits
        source = OwnImages(images, side=side) if images else digits.source
        tinted = Part(Planted(source, Tint(), levels["strength"]), at_most=digits.count)
        plain = replace(DIGITS[scale].training(tinted), follow={})
        return {
            "none": plain,
            "balanced": replace(plain, balance=BY),
            "GroupDRO": replace(plain, balance=BY, method=GroupDRO(BY)),
            "retrained": retrain_last_layer(plain, BY, DIGIT_SELECTION),
        }[levels["remedy"]]

    def evaluations(levels: Levels, scale: str) -> dict[str, Any]:
        (part,) = config(levels, scale).data
        return {
            "cue": CueReliance(part.whole()),
            "by_group": ByGroup(View(part.whole()), BY),
            "val_above_chance": AboveChance(View(part, "validation")),
        }

    return Space(
        train,
        config,
        grid(strength=STRENGTHS, remedy=["none"]) + grid(strength=[0.99], remedy=REMEDIES),
        DIGIT_SEEDS,
        scales=("demo", "laptop"),
        selection=DIGIT_SELECTION,
        evaluations=evaluations,
        claims=CLAIMS,
        figures=FIGURES,
        effects=["cue/conflicting"],
        words={
            "cue/conflicting": "accuracy on conflicts",
            "cue/follows_cue": "the share of conflicts answered by the cue",
        },
    )
