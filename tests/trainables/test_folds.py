"""A score without a fold is the score of the same network on the other pictures."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch

from study import Trial
from study.spec.folds import Folded, folds_of
from tests.trainables.small import DIGITS, SMALL, TEST, trained
from trainables import (
    FGSM,
    AboveChance,
    Accuracy,
    Conditions,
    CorruptionError,
    Corruptions,
    FeatureAgreement,
    GroupAccuracy,
    MeanAccuracy,
    NegativeKL,
    Part,
    Probe,
    TextureBias,
)
from trainables.probes import conflict

FOLD = 7
GROUPS = {"low": (0, 1, 2, 3, 4)}


@dataclass(frozen=True)
class MedianMargin(Probe):
    def measure(self, scorer):
        torch.rand(1)
        logits, labels = scorer.logits(self.view), scorer.images(self.view).labels
        return logits[torch.arange(len(labels)), labels].median().item()


@dataclass(frozen=True)
class WeightSum(Probe):
    def measure(self, scorer):
        return next(scorer.network.parameters()).sum().item()


@pytest.fixture(scope="module")
def scored():
    data = {source: source.prepare(None) for source in (DIGITS, Corruptions(DIGITS))}
    weights = trained(replace(SMALL, epochs=5), data).weights

    def by_name(evaluation):
        found = evaluation(SMALL, Trial(0, data=data, start=weights))
        return found if isinstance(found, dict) else {"": found}

    return by_name


def leave_out_the_fold(monkeypatch):
    draw = Part.draw

    def others(*arguments):
        rows = draw(*arguments)
        return rows[folds_of(rows) != FOLD]

    monkeypatch.setattr(Part, "draw", others)


@pytest.mark.parametrize(
    "evaluation",
    [
        *(kind(TEST) for kind in (Accuracy, NegativeKL, FGSM, FeatureAgreement, MedianMargin)),
        AboveChance(TEST),
        MeanAccuracy({"regular": TEST, "negative": TEST.negated()}),
        GroupAccuracy((TEST.part, TEST.part.negated()), GROUPS),
    ],
    ids=lambda evaluation: type(evaluation).__name__,
)
def test_a_fold_is_left_out_by_picture(scored, evaluation, monkeypatch):
    without = {name: value.without[FOLD] for name, value in scored(evaluation).items()}
    leave_out_the_fold(monkeypatch)
    assert without == pytest.approx(scored(evaluation), rel=1e-4)


def test_corrupted_pictures_are_in_the_fold_of_their_originals(scored, monkeypatch):
    monkeypatch.setattr(Conditions, "each", Conditions().each[:2])
    monkeypatch.setattr("trainables.probes.corruption.MEANS", {})
    evaluation = CorruptionError(TEST.part, Conditions(Corruptions(DIGITS)))
    without = {name: value.without[FOLD] for name, value in scored(evaluation).items()}
    leave_out_the_fold(monkeypatch)
    assert without == pytest.approx(scored(evaluation))


def test_a_conflict_is_left_out_with_either_of_its_pictures(scored, monkeypatch):
    evaluation, partners = TextureBias(TEST.part, {"low": tuple(range(9))}), conflict.partners
    monkeypatch.setattr(conflict, "_labels_trained", lambda *_: 1000)
    whole = scored(evaluation)
    folds = folds_of(TEST.part.draw("test", 0, {DIGITS: DIGITS.prepare(None)}))

    def others(labels, group):
        members, other = partners(labels, group)
        kept = (folds[members] != FOLD) & (folds[other] != FOLD)
        return members[kept], other[kept]

    monkeypatch.setattr(conflict, "partners", others)
    for name in ("low", "low_usable_share"):
        assert whole[name].without[FOLD] == pytest.approx(scored(evaluation)[name])


def test_a_users_probe_gets_folds_where_it_can_and_its_draws_are_not_repeated():
    data = {DIGITS: DIGITS.prepare(None)}
    config = replace(SMALL, epochs=1, follow={"m": MedianMargin(TEST), "w": WeightSum(TEST)})
    numbers, after = trained(config, data).history[1], torch.rand(1)
    assert isinstance(numbers["m"], Folded) and type(numbers["w"]) is float
    assert np.ptp(numbers["val_accuracy"].without) > 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(MedianMargin, "by_fold", False)
        plain = trained(config, data).history[1]
    assert (plain, type(plain["m"]), torch.rand(1)) == (numbers, float, after)
