"""Shape bias from features alone, after Tartaglini et al. 2022."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from torch import Tensor
from torch.nn import functional

from study import Mistake, PreparedData, Scored, Trial
from trainables.data.cache import Images
from trainables.data.stimuli import ConflictStimuli, SilhouetteStimuli, cues_of
from trainables.shapes.resampling import Draws, Resamples, quotient
from trainables.shapes.subject import ShapeTest, in_order

BACKGROUND_FROM = 128


@dataclass(frozen=True)
class EmbeddingShapeBias(ShapeTest):
    """How often a stimulus of the same shape lies nearer than one of the same texture."""

    untrained: bool = False
    """Score the architecture with random weights, which can do better than trained ones."""
    stimuli: ConflictStimuli = field(default_factory=ConflictStimuli)
    silhouettes: SilhouetteStimuli = field(default_factory=SilhouetteStimuli)

    def check(self, data: PreparedData) -> None:
        self._cut_out(data)

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"": Scored("cue conflicts on white", len(self._cut_out(data).names))}

    def measure(self, config: Any, trial: Trial) -> tuple[dict[str, Draws], Resamples]:
        subject = self.subject(config, trial, trained=not self.untrained)
        stimuli = self._cut_out(trial.data)
        features = subject.features(in_order(stimuli, trial))
        resamples = Resamples.of_stimuli(stimuli.names)
        return {"": nearer_by_shape(features, stimuli.names, resamples.weights)}, resamples

    def _cut_out(self, data: PreparedData) -> "_OnWhite":
        drawn = self.silhouettes.stimuli(data[self.silhouettes])
        outlines = {name: row for row, name in enumerate(drawn)}
        names, rows = [], []
        for row, name in enumerate(self.stimuli.stimuli(data[self.stimuli])):
            if len(set(cues_of(name))) == 2:
                if (shape := name.partition("-")[0]) not in outlines:
                    raise Mistake(f"The silhouettes lack {shape}, which cuts out {name}.")
                names.append(name)
                rows.append((row, outlines[shape]))
        if not names:
            raise Mistake("No cue-conflict stimulus has a shape and a texture that differ.")
        images = (source.open(data)["test"].images for source in (self.stimuli, self.silhouettes))
        return _OnWhite(names, np.array(rows), *images)


@dataclass(frozen=True)
class _OnWhite:
    """With the textured background left in, every model would follow the texture."""

    names: list[str]
    rows: np.ndarray
    conflicts: Images
    silhouettes: Images

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.names), *self.conflicts.shape[1:]

    def __getitem__(self, places: np.ndarray) -> np.ndarray:
        conflict, silhouette = self.rows[places].T
        lightness = self.silhouettes[silhouette].mean(1, np.float32, keepdims=True)
        return np.where(lightness >= BACKGROUND_FROM, np.uint8(255), self.conflicts[conflict])


def nearer_by_shape(features: Tensor, names: Sequence[str], weights: np.ndarray) -> Draws:
    """For each row of `weights`. A stimulus counts that often as an anchor and as a neighbour."""
    unit = functional.normalize(features.double())
    shapes, textures = np.array([name.split("-") for name in names]).T
    total, anchors = np.zeros((2, len(weights)))
    for anchor, cosines in enumerate((unit @ unit.T).numpy()):
        same_shape, same_texture = shapes == shapes[anchor], textures == textures[anchor]
        first, second = same_shape & ~same_texture, same_texture & ~same_shape
        nearer = np.heaviside(cosines[first, None] - cosines[second], 0)
        pairs = weights[:, first].sum(1) * weights[:, second].sum(1)
        won = (weights[:, first] @ nearer * weights[:, second]).sum(1)
        total += weights[:, anchor] * won / np.maximum(pairs, 1)
        anchors += weights[:, anchor] * (pairs > 0)
    return quotient(total, anchors)
