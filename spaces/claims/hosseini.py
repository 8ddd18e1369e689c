"""Claims H1 to H17, from Hosseini et al. 2018. Each function serves the space of its name."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

from study import Claim, Levels, Score
from trainables import DIGITS

LEARNT = {"val_accuracy": 0.8}
# Three times chance.
LEARNT_PHOTOGRAPHS = {"val_accuracy": 0.3}
MLPS = ("MLP-1", "MLP-2")
NEGATIVE, REGULAR, HELD_OUT = "negative_accuracy", "regular_accuracy", "held_out_accuracy"


def negative_labels(levels: Levels, scale: str) -> list[Claim]:
    data = levels["data"]
    name, learnt, digits = _data_set(data, scale)

    def score(metric: str, training: str, paper: float | None, model: str = "sVGG") -> Score:
        cell = {"data": data, "model": model, "training": training}
        # H4 says that softmax cannot learn both kinds of image.
        exempt = (model, training) == ("softmax", "both")
        return Score(metric, cell, paper=paper, learnt={} if exempt else None)

    def by_training(metric: str, *papers: float) -> list[Score]:
        trainings = zip(("both", "regular", "shifted"), papers, strict=True)
        return [score(metric, training, paper) for training, paper in trainings]

    on_regular = by_training(REGULAR, *((0.995,) * 3 if digits else (0.783, 0.797, 0.754)))
    both, regular, shifted = by_training(
        NEGATIVE, *((0.995, 0.283, 0.0) if digits else (0.785, 0.387, 0.042))
    )
    alike = [one.within(0.05, of=other) for one, other in combinations(on_regular, 2)]
    on_shifted = score("shifted_accuracy", "shifted", 0.995 if digits else 0.757)
    claims = [
        _claim(
            f"H1-{name}",
            "Networks that are equal on regular images differ on negatives",
            [*alike, both > regular, regular > shifted],
            learnt,
        ),
        _claim(
            f"H2-{name}",
            "Shifted labels on negatives are learnt as well as regular ones",
            [on_shifted.within(0.05, of=on_regular[2])],
            learnt,
        ),
    ]
    if not digits:
        return claims
    mlps = [score(NEGATIVE, "regular", 0.08, model) for model in MLPS]
    softmax = score(NEGATIVE, "regular", 0.0, "softmax")
    on_both = [score(metric, "both", None, mlp) for mlp in MLPS for metric in (REGULAR, NEGATIVE)]
    return [
        *claims,
        _claim(
            "H3",
            "Trained on regular digits, sVGG reads more negatives than MLPs, and they than softmax",
            [*(regular > mlp for mlp in mlps), *(mlp > softmax for mlp in mlps)],
        ),
        _claim(
            "H4",
            "Trained on digits and negatives, MLPs learn both and softmax cannot",
            [
                *(mlp > 0.9 for mlp in on_both),
                score("train_accuracy", "both", 0.15, "softmax") < 0.3,
            ],
        ),
    ]


def batch_norm(levels: Levels, scale: str) -> list[Claim]:
    data = levels["data"]
    name, learnt, digits = _data_set(data, scale)

    def gain(normalised: bool, recipe: str, *papers: float) -> tuple[Score, Score]:
        cell = {"data": data, "model": "sVGG", "batch_norm": normalised, "recipe": recipe}
        return (
            Score(HELD_OUT, {**cell, "case": 2}, paper=papers[0]),
            Score(HELD_OUT, {**cell, "case": 1}, paper=papers[1]),
        )

    normalised = (0.977, 0.283) if digits else (0.758, 0.387)
    case_2, case_1 = gain(True, "standard", *normalised)
    with_2, with_1 = gain(True, "gentle", *normalised)
    without_2, without_1 = gain(False, "gentle", *((0.0, 0.122) if digits else (0.156, 0.214)))
    claims = [
        _claim(
            f"H5-{name}",
            "Negatives of nine classes teach a normalised network to read those of the tenth",
            [case_2 > case_1],
            learnt,
        ),
        _claim(
            f"H6-{name}",
            "That gain is larger with batch normalisation than without",
            [with_2 - with_1 > without_2 - without_1],
            learnt,
        ),
    ]
    if not digits:
        return claims
    mlps = [
        Score(HELD_OUT, {"model": model, "batch_norm": on, "case": 2}, paper=0.0)
        for model, on in [("MLP-1", True), ("MLP-2", True), ("MLP-1", False)]
    ]
    return [
        *claims,
        _claim("H7", "MLPs do not read the tenth class's negatives", [mlp < 0.1 for mlp in mlps]),
        Claim(
            "H9",
            "Those negatives make the second convolution respond alike to a digit and its negative",
            [Score("agreement", case_2.levels) > Score("agreement", case_1.levels)],
            learnt=LEARNT,
        ),
    ]


def regularizers(levels: Levels, scale: str) -> list[Claim]:
    none, *others = (Score(HELD_OUT, {"regularizer": name}) for name in ("none", "L2", "dropout"))
    text = "L2 and dropout make no difference to the held-out class's negatives"
    return [_claim("H8", text, [other.within(0.05, of=none) for other in others])]


def negative_classes(levels: Levels, scale: str) -> list[Claim]:
    eight, four = (Score("last_two_accuracy", {"classes": count}) for count in (8, 4))
    text = "As many negatives help more from eight classes than from four"
    return [_claim("H10", text, [eight > four])]


def dataset_mix(levels: Levels, scale: str) -> list[Claim]:
    def digits(metric: str, pairs: str, labels: int, paper: float) -> Score:
        return Score(metric, {"regular": "digits", "pairs": pairs, "labels": labels}, paper=paper)

    letters_help = [
        digits(metric, "letters", labels, 0.998) > digits(metric, "none", 10, alone)
        for metric, alone in [(NEGATIVE, 0.283), ("negative_train_accuracy", 0.291)]
        for labels in (20, 10)
    ]
    random, none = digits(NEGATIVE, "random", 10, 0.3), digits(NEGATIVE, "none", 10, 0.283)
    memorised = Score("negative_train_accuracy", {"regular": "random"}, paper=0.1)
    return [
        _claim("H11", "Letter pairs teach negative digits, with 20 labels or 10", letters_help),
        _claim(
            "H13",
            "Pairs of random images teach nothing about negative digits",
            [random.within(0.1, of=none)],
            {"real_val_accuracy": 0.8},
        ),
        _claim(
            "H14",
            "A network that knows letter pairs is at chance on negatives of memorised noise",
            [memorised.within(0.05, of=0.1)],
            {"real_val_accuracy": 0.8, "regular_train_accuracy": 0.8},
        ),
    ]


def negatives_count(levels: Levels, scale: str) -> list[Claim]:
    none, few, many = (
        Score(NEGATIVE, {"negatives": pairs}, paper=paper)
        for pairs, paper in [(0, 0.283), (100, 0.0), (min(10_000, DIGITS[scale].most_pairs), 0.99)]
    )
    text = "A few letter pairs lower accuracy on negative digits, and many raise it"
    return [_claim("H12", text, [none > few, many > none])]


def init_source(levels: Levels, scale: str) -> list[Claim]:
    on_pairs, on_shifted = ({"init": init, "rate": 0.002} for init in ("pairs", "shifted pairs"))
    pairs, shifted = Score(NEGATIVE, on_pairs, paper=0.954), Score(NEGATIVE, on_shifted, paper=0.3)
    random = Score(NEGATIVE, {"init": "random"}, paper=0.291)
    mix = {"regular": "digits", "pairs": "letters", "labels": 10}
    return [
        _claim(
            "H15",
            "Starting from letter pairs teaches negative digits; from shifted pairs it does not",
            [pairs > random, shifted.within(0.1, of=random)],
        ),
        Claim(
            "H16",
            "Outputs on digits and negatives are closer after pairs than after shifted pairs",
            [
                Score("test_kl", on_shifted, stage="shifted pairs")
                > Score("test_kl", on_pairs, stage="pairs"),
                Score("test_kl", on_shifted) > Score("test_kl", on_pairs),
            ],
            learnt=LEARNT,
        ),
        _claim(
            "H17",
            "Adding letter pairs to training helps more than starting from them",
            [Score(NEGATIVE, mix, study="dataset_mix", paper=0.998) > pairs],
        ),
    ]


def _claim(name: str, text: str, rule: list[Any], learnt: Mapping[str, float] = LEARNT) -> Claim:
    return Claim(name, text, rule, learnt=learnt, percent=True)


def _data_set(data: Any, scale: str) -> tuple[str, Mapping[str, float], bool]:
    """The end of a claim's id, what it takes to have learnt the task, and whether it is digits."""
    if DIGITS[scale].is_digits(data):
        return "mnist", LEARNT, True
    return data.name.lower().replace("-10", "10"), LEARNT_PHOTOGRAPHS, False
