"""Claims H1 to H17, from Hosseini et al. 2018. Each function serves the space of its name."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

from spaces.claims import claim_texts, paper_values
from study import Claim, Levels, Score
from trainables import DIGITS

PAPER, TEXT = paper_values("hosseini"), claim_texts("hosseini")
LEARNT = {"val_accuracy": 0.8}
# Three times chance.
LEARNT_PHOTOGRAPHS = {"val_accuracy": 0.3}
MLPS = ("MLP-1", "MLP-2")
NEGATIVE, REGULAR, HELD_OUT = "negative_accuracy", "regular_accuracy", "held_out_accuracy"


def negative_labels(levels: Levels, scale: str) -> list[Claim]:
    data = levels["data"]
    name, learnt, digits = _data_set(data, scale)

    def score(metric: str, training: str, model: str = "sVGG") -> Score:
        cell = {"data": data, "model": model, "training": training}
        # H4 says that softmax cannot learn both kinds of image.
        exempt = (model, training) == ("softmax", "both")
        paper = _paper(metric, training, model, digits)
        return Score(metric, cell, paper=paper, learnt={} if exempt else None)

    on_regular, (both, regular, shifted) = (
        [score(metric, training) for training in ("both", "regular", "shifted")]
        for metric in (REGULAR, NEGATIVE)
    )
    alike = [one.within(0.05, of=other) for one, other in combinations(on_regular, 2)]
    on_shifted = score("shifted_accuracy", "shifted")
    claims = [
        _claim(f"H1-{name}", [*alike, both > regular, regular > shifted], learnt),
        _claim(f"H2-{name}", [on_shifted.within(0.05, of=on_regular[2])], learnt),
    ]
    if not digits:
        return claims
    mlps = [score(NEGATIVE, "regular", model) for model in MLPS]
    softmax = score(NEGATIVE, "regular", "softmax")
    on_both = [score(metric, "both", mlp) for mlp in MLPS for metric in (REGULAR, NEGATIVE)]
    return [
        *claims,
        _claim("H3", [*(regular > mlp for mlp in mlps), *(mlp > softmax for mlp in mlps)]),
        _claim(
            "H4",
            [
                *(mlp > 0.9 for mlp in on_both),
                score("train_accuracy", "both", "softmax") < 0.3,
            ],
        ),
    ]


def batch_norm(levels: Levels, scale: str) -> list[Claim]:
    data = levels["data"]
    name, learnt, digits = _data_set(data, scale)

    def cases(normalised: bool, recipe: str) -> tuple[Score, Score, Score]:
        """Case 2, case 1, and case 1 as the paper scores it: on all test negatives."""
        cell = {"data": data, "model": "sVGG", "batch_norm": normalised, "recipe": recipe}
        network = "sVGG" if normalised else "sVGG without BN"
        return (
            Score(HELD_OUT, cell | {"case": 2}, paper=_paper(HELD_OUT, "case 2", network, digits)),
            Score(HELD_OUT, cell | {"case": 1}),
            Score(NEGATIVE, cell | {"case": 1}, paper=_paper(NEGATIVE, "regular", network, digits)),
        )

    case_2, case_1, on_all = cases(True, "standard")
    with_2, with_1, with_on_all = cases(True, "gentle")
    without_2, without_1, without_on_all = cases(False, "gentle")
    larger_gain = with_2 - with_1 > without_2 - without_1
    as_in_the_paper = with_2 - with_on_all > without_2 - without_on_all
    claims = [
        _claim(f"H5-{name}", [case_2 > case_1], learnt, beside=[case_2 > on_all]),
        _claim(f"H6-{name}", [larger_gain], learnt, beside=[as_in_the_paper]),
    ]
    if not digits:
        return claims
    mlps = [
        Score(HELD_OUT, {"model": model, "batch_norm": on, "case": 2}, paper=paper)
        for model, on in [("MLP-1", True), ("MLP-2", True), ("MLP-1", False)]
        for paper in [_paper(HELD_OUT, "case 2", model if on else f"{model} without BN")]
    ]
    after, before = (Score("agreement", case.levels) for case in (case_2, case_1))
    return [
        *claims,
        _claim("H7", [mlp < 0.1 for mlp in mlps]),
        _claim("H9", [after > before], percent=False, beside=[after > 0]),
    ]


def batch_norm_longer(levels: Levels, scale: str) -> list[Claim]:
    case_2, case_1 = (Score(HELD_OUT, {"case": case}) for case in (2, 1))
    return [_claim("H5-longer", [case_2 > case_1], LEARNT_PHOTOGRAPHS)]


def regularizers(levels: Levels, scale: str) -> list[Claim]:
    none, *others = (Score(HELD_OUT, {"regularizer": name}) for name in ("none", "L2", "dropout"))
    return [_claim("H8", [other.within(0.05, of=none) for other in others])]


def negative_classes(levels: Levels, scale: str) -> list[Claim]:
    eight, four = (Score("last_two_accuracy", {"classes": count}) for count in (8, 4))
    return [_claim("H10", [eight > four])]


def dataset_mix(levels: Levels, scale: str) -> list[Claim]:
    trainings = {"none": "regular", "letters": "letter pairs", "random": "random pairs"}

    def digits(metric: str, pairs: str, labels: int = 10) -> Score:
        cell = {"regular": "digits", "pairs": pairs, "labels": labels}
        return Score(metric, cell, paper=_paper(metric, trainings[pairs]))

    on_train = "negative_train_accuracy"
    letters_help = [
        digits(metric, "letters", labels) > digits(metric, "none")
        for metric in (NEGATIVE, on_train)
        for labels in (20, 10)
    ]
    random, none = digits(NEGATIVE, "random"), digits(NEGATIVE, "none")
    memorised = Score(on_train, {"regular": "random"}, paper=_paper(on_train, "memorised noise"))
    return [
        _claim("H11", letters_help),
        _claim("H13", [random.within(0.1, of=none)], {"real_val_accuracy": 0.8}),
        _claim(
            "H14",
            [memorised.within(0.05, of=0.1)],
            {"real_val_accuracy": 0.8, "regular_train_accuracy": 0.8},
        ),
    ]


def negatives_count(levels: Levels, scale: str) -> list[Claim]:
    curve, most = _paper(NEGATIVE, "some letter pairs"), min(10_000, DIGITS[scale].most_pairs)
    none = Score(NEGATIVE, {"negatives": 0}, paper=_paper(NEGATIVE, "regular"))
    few = Score(NEGATIVE, {"negatives": 100}, paper=curve["100"])
    many = Score(NEGATIVE, {"negatives": most}, paper=curve["10000"])
    return [_claim("H12", [none > few, many > none])]


def negatives_count_full(levels: Levels, scale: str) -> list[Claim]:
    (original,) = negatives_count(levels, scale)
    none = Score(NEGATIVE, {"negatives": 0}, paper=_paper(NEGATIVE, "regular"))
    ten = Score(NEGATIVE, {"negatives": 10}, paper=_paper(NEGATIVE, "some letter pairs")["10"])
    return [
        replace(original, id="H12-full", text=TEXT["H12-full"]),
        _claim("H12-ten", [none > ten]),
    ]


def init_source(levels: Levels, scale: str) -> list[Claim]:
    on_pairs, on_shifted = ({"init": init, "rate": 0.002} for init in ("pairs", "shifted pairs"))
    pairs, shifted, random = (
        Score(NEGATIVE, cell, paper=_paper(NEGATIVE, f"from {cell['init']}"))
        for cell in (on_pairs, on_shifted, {"init": "random"})
    )
    mix = {"regular": "digits", "pairs": "letters", "labels": 10}
    mixed = Score(NEGATIVE, mix, study="dataset_mix", paper=_paper(NEGATIVE, "letter pairs"))
    closer = [
        Score("test_kl", on_shifted, stage="shifted pairs")
        > Score("test_kl", on_pairs, stage="pairs"),
        Score("test_kl", on_shifted) > Score("test_kl", on_pairs),
    ]
    return [
        _claim("H15", [pairs > random, shifted.within(0.1, of=random)]),
        _claim("H16", closer, percent=False),
        _claim("H17", [mixed > pairs]),
    ]


def _paper(metric: str, training: str, network: str = "sVGG", digits: bool = True) -> Any:
    return PAPER["digits" if digits else "photographs"][network].get(training, {}).get(metric)


def _claim(name: str, rule: list[Any], learnt: Mapping[str, float] = LEARNT, **more: Any) -> Claim:
    text = TEXT.get(name) or TEXT[name.partition("-")[0]]
    return Claim(name, text, rule, learnt=learnt, **{"percent": True, **more})


def _data_set(data: Any, scale: str) -> tuple[str, Mapping[str, float], bool]:
    """The end of a claim's id, what it takes to have learnt the task, and whether it is digits."""
    if DIGITS[scale].is_digits(data):
        return "mnist", LEARNT, True
    return data.name.lower().replace("-10", "10"), LEARNT_PHOTOGRAPHS, False
