"""Probes of one number: followed at every epoch, or evaluated on kept weights."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from study import Mistake, Plannable, PreparedData, Scored, Trial, picture_mean
from study.spec import torch_state
from study.spec.folds import FOLDS, Folded, folds_of
from trainables.data.loading import Batches, load_images
from trainables.data.parts import View
from trainables.data.resident import ImageSet
from trainables.models.network import logits_on, network_of
from trainables.probes.predictions import attach_predictions
from trainables.probes.scored import scored_in


class Scorer:
    """A network's outputs on views of the data, each computed once for all probes."""

    def __init__(self, network: nn.Module, trial: Trial) -> None:
        self.network, self.trial = network, trial
        self._images: dict[View, Batches] = {}
        self._logits: dict[View, Tensor] = {}

    def images(self, view: View) -> Batches:
        if view not in self._images:
            self._images[view] = load_images([view.part], view.side, self.trial)
        return self._images[view]

    def logits(self, view: View) -> Tensor:
        if view not in self._logits:
            self._logits[view] = logits_on(self.network, self.images(view))
        return self._logits[view]

    def weights_changed(self) -> None:
        self._logits.clear()


class _WithoutFold(Scorer):
    """The outputs and labels of the other folds. It has no network or pixels, which are slow."""

    def __init__(self, whole: Scorer, fold: int) -> None:
        self._whole, self._fold = whole, fold
        self.trial = Trial(whole.trial.seed, whole.trial.device, whole.trial.data)

    def images(self, view: View) -> Batches:
        whole, kept = self._whole.images(view), self._kept(view)
        attributes = {name: values[kept.numpy()] for name, values in whole.attributes.items()}
        rows = np.asarray(whole.rows)[kept.numpy()]
        return ImageSet(None, whole.labels[kept], rows, attributes)  # type: ignore[arg-type]

    def logits(self, view: View) -> Tensor:
        return self._whole.logits(view)[self._kept(view)]

    def _kept(self, view: View) -> Tensor:
        return torch.from_numpy(folds_of(self._whole.images(view).rows) != self._fold)


class OfNetwork(Plannable):
    def check_config(self, config: Any) -> None:
        bundled = type(self).__call__.__module__.startswith("trainables.")
        if bundled and not hasattr(getattr(config, "model", None), "build"):
            raise Mistake(
                f"{type(self).__name__} builds the network that it scores from the config's "
                f"`model`. Give {type(config).__name__} such a field, as `model: Model = SVGG()`."
            )


@dataclass(frozen=True)
class OnView(OfNetwork):
    view: View

    def reads_test_data(self, metric: str) -> bool:
        return self.view.side == "test"

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"": scored_in(self.view, data)}

    def check(self, data: PreparedData) -> None:
        if self.view.part.size(self.view.side, data) == 0:
            source = self.view.part.source.name
            raise Mistake(f"{type(self).__name__} has no {self.view.side} images of {source}.")


class OnTestImages(OfNetwork):
    def reads_test_data(self, metric: str) -> bool:
        return True


@dataclass(frozen=True)
class Probe(OnView, ABC):
    """The base class of a measurement of a network on a view. A subclass writes `measure`."""

    by_fold: ClassVar[bool] = True
    """Whether `measure` may be called again without each fold, if it gives no folds itself."""

    @abstractmethod
    def measure(self, scorer: Scorer) -> float: ...

    def __call__(self, config: Any, trial: Trial) -> float:
        return measured(self, Scorer(network_of(config, trial), trial))


def measured(probe: Probe, scorer: Scorer) -> float:
    """With its folds, if it gives them or reads only outputs and labels."""
    value = probe.measure(scorer)
    if isinstance(value, Folded) or not getattr(probe, "by_fold", False):
        return value
    generators = torch_state.generator_states()
    try:
        without = [copy.deepcopy(probe).measure(_WithoutFold(scorer, k)) for k in range(FOLDS)]
        return Folded(float(value), np.array(list(map(float, without))))
    except Exception:  # It needs the network, or every picture. Its verdicts say "over seeds".
        return value
    finally:
        torch_state.restore_generators(generators, scorer.trial.device)


@dataclass(frozen=True)
class Accuracy(Probe):
    """The share of images whose largest output, among all of the network's, is their label."""

    keep_predictions: bool = False

    def measure(self, scorer: Scorer) -> float:
        logits, images = scorer.logits(self.view), scorer.images(self.view)
        if self.keep_predictions:
            attach_predictions(scorer.trial, self.view, images, logits)
        return accuracy(logits, images)


@dataclass(frozen=True)
class AboveChance(Probe):
    """Accuracy less that of always naming the commonest class: a floor that suits any data."""

    def measure(self, scorer: Scorer) -> float:
        images = scorer.images(self.view)
        commonest = picture_mean(images.labels == images.labels.bincount().argmax(), images.rows)
        return accuracy(scorer.logits(self.view), images) - commonest


@dataclass(frozen=True)
class NegativeKL(Probe):
    """How far a network's outputs on images lie from those on their negatives.

    The mean over images of KL(P(x) ‖ P(1 - x)), in nats.
    """

    def measure(self, scorer: Scorer) -> float:
        regular = scorer.logits(self.view).log_softmax(1)
        negative = scorer.logits(self.view.negated()).log_softmax(1)
        each = functional.kl_div(negative, regular, reduction="none", log_target=True)
        without = picture_mean(each.sum(1), scorer.images(self.view).rows).without
        return Folded((each.sum() / len(each)).item(), without)


def accuracy(logits: Tensor, images: Batches) -> float:
    return picture_mean(logits.argmax(1) == images.labels, images.rows)
