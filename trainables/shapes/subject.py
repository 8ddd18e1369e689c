"""The model that takes a test, whether it is named, trained here, or trained by the user's loop."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from study import Cost, Mistake, Plannable, PreparedData, Trial
from trainables.allocator import keep_freed_memory
from trainables.config import Training
from trainables.data.cache import Images
from trainables.data.loading import Batches, load_pieces
from trainables.data.pieces import Piece
from trainables.models.base import Shape, last_layer_call
from trainables.models.functions import untrained
from trainables.models.network import build_network, logits_on, network_of, scoring_batch
from trainables.models.pretrained import Pretrained
from trainables.operations.cues import LUMA
from trainables.shapes.resampling import Draws, Resamples, with_intervals

IMAGENET_OUTPUTS = 1000


@dataclass(frozen=True)
class Tested(Plannable):
    """The config of a trial that trains nothing, and leaves the work to its evaluations."""

    __test__ = False  # For pytest, which goes by the name.
    model: Pretrained

    def shape(self, data: PreparedData) -> Shape:
        """Of the pictures that the model is fed."""
        return data[self.model].details.feeding.shape

    def cost(self, data: PreparedData) -> Cost:
        return Cost(kind=self.model.name)


def present(config: Tested, trial: Trial) -> None:
    """A trainable that trains nothing, and hands a `Tested` model to its evaluations.

    It keeps the weights' fingerprint in their place: evaluations load them where they lie.
    """
    ready = trial.data[config.model]
    trial.report(1, {"outputs": ready.details.outputs}, weights={"of": ready.fingerprint})


class Subject(nn.Module):
    """A network that is shown whole pictures of any size, brought to its own size and channels."""

    def __init__(self, network: nn.Module, shape: Shape | None, layout: torch.memory_format):
        super().__init__()
        keep_freed_memory()
        self.network, self.shape, self.layout = network, shape, layout

    def forward(self, pixels: Tensor) -> Tensor:
        channels, *size = self.shape or pixels.shape[1:]
        if channels == 1 and pixels.shape[1] == len(LUMA):
            pixels = (pixels * pixels.new_tensor(LUMA)[:, None, None]).sum(1, keepdim=True)
        if list(pixels.shape[2:]) != size:
            pixels = functional.interpolate(pixels, size, mode="bilinear", antialias=True)
        return self.network(pixels.contiguous(memory_format=self.layout))

    def logits(self, images: Batches) -> Tensor:
        return logits_on(self, images, self.shape).float().cpu()

    def features(self, images: Batches) -> Tensor:
        """What goes into the last layer that runs, averaged over any places."""
        self.eval()
        batches = images.batches(scoring_batch(images, self.shape))
        return torch.cat([self._features_of(pixels) for pixels, _ in batches]).float().cpu()

    @torch.no_grad()
    def _features_of(self, pixels: Tensor) -> Tensor:
        if (last := last_layer_call(self, pixels)[0]) is None:
            raise Mistake("The network has no Linear or Conv2d layer to take its features from.")
        taken = last.input.movedim(1, -1) if isinstance(last.layer, nn.Conv2d) else last.input
        return taken.reshape(len(taken), -1, taken.shape[-1]).mean(1)


class OnStimuli(Plannable):
    def reads_test_data(self, metric: str) -> bool:
        return True


@dataclass(frozen=True)
class ShapeTest(OnStimuli, ABC):
    network: Callable[[Any, Trial], nn.Module] | None = field(default=None, kw_only=True)
    """For a loop of the user's: its kept network, which takes pixels in [0, 1] as they come."""

    @abstractmethod
    def measure(self, config: Any, trial: Trial) -> tuple[Mapping[str, Draws], Resamples]:
        """The test's main measure has the empty name."""

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        parts, resamples = self.measure(config, trial)
        if not isinstance(config, Training):  # Those are compared over their seeds.
            resamples.attach(parts, trial, seedless=isinstance(config, Tested))
        return with_intervals(parts)

    def subject(self, config: Any, trial: Trial, trained: bool = True) -> Subject:
        if self.network:
            network = self.network(config, trial).to(trial.device)
            return Subject(
                network if trained else untrained(network), None, torch.contiguous_format
            )
        if isinstance(config, Tested):
            return _named(config, trial, trained)
        shape, outputs = config.shape(trial.data), config.outputs(trial.data)
        if trained:
            return Subject(network_of(config, trial), shape, torch.channels_last)
        fresh = build_network(config.model, shape, outputs, trial.device)
        return Subject(fresh, shape, torch.channels_last)

    def why_left_out(self, config: Any, data: PreparedData) -> str | None:
        if not (self.network or isinstance(config, Tested | Training)):
            raise Mistake(
                f"{type(self).__name__} cannot find the model of a {type(config).__name__}. "
                "Give it network=, a function of (config, trial) that returns the network."
            )
        return None

    def classes(self, config: Any, data: PreparedData) -> Sequence[str] | None:
        """A name for each output, perhaps empty. None if only running the network shows them."""
        if self.network:
            return None
        if isinstance(config, Tested):
            facts = data[config.model].details
            return facts.classes or [""] * facts.outputs
        return config.classes(data)


def _named(config: Tested, trial: Trial, trained: bool) -> Subject:
    model, shape = config.model, config.shape(trial.data)
    network = model.tested(shape, trial.data, trained)
    # The user's own layers may call `view`, which needs the plain layout.
    layout = torch.contiguous_format if callable(model.weights) else torch.channels_last
    return Subject(network.to(trial.device).to(memory_format=layout), shape, layout)


def in_order(images: Images, trial: Trial, only: Sequence[int] | None = None) -> Batches:
    rows = np.arange(images.shape[0]) if only is None else np.array(only)
    return load_pieces([Piece(images, "", rows, rows, ())], trial.device)
