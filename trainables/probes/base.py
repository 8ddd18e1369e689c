"""Probes of one number: followed at every epoch, or evaluated on kept weights."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn
from torch.nn import functional

from study import Mistake, Plannable, PreparedData, Scored, Trial
from trainables.data.loading import Batches, load_images
from trainables.data.parts import View
from trainables.models.network import logits_on, network_of, require_model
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


class OfNetwork(Plannable):
    def check_config(self, config: Any) -> None:
        require_model(config, self)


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

    @abstractmethod
    def measure(self, scorer: Scorer) -> float: ...

    def __call__(self, config: Any, trial: Trial) -> float:
        return self.measure(Scorer(network_of(config, trial), trial))


@dataclass(frozen=True)
class Accuracy(Probe):
    """The share of images whose largest output, among all of the network's, is their label."""

    keep_predictions: bool = False

    def measure(self, scorer: Scorer) -> float:
        logits, labels = scorer.logits(self.view), scorer.images(self.view).labels
        if self.keep_predictions:
            attach_predictions(scorer.trial, self.view, scorer.images(self.view), logits)
        return accuracy(logits, labels)


@dataclass(frozen=True)
class AboveChance(Probe):
    """Accuracy less that of always naming the commonest class: a floor that suits any data."""

    def measure(self, scorer: Scorer) -> float:
        labels = scorer.images(self.view).labels
        return accuracy(scorer.logits(self.view), labels) - int(labels.bincount().max()) / len(
            labels
        )


@dataclass(frozen=True)
class NegativeKL(Probe):
    """How far a network's outputs on images lie from those on their negatives.

    The mean over images of KL(P(x) ‖ P(1 - x)), in nats.
    """

    def measure(self, scorer: Scorer) -> float:
        regular = scorer.logits(self.view).log_softmax(1)
        negative = scorer.logits(self.view.negated()).log_softmax(1)
        return functional.kl_div(negative, regular, reduction="batchmean", log_target=True).item()


def accuracy(logits: Tensor, labels: Tensor) -> float:
    return int((logits.argmax(1) == labels).sum()) / len(labels)
