"""How much accuracy is kept when a cue is removed, after Burgert et al. 2025."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from study import Mistake, PreparedData, Scored, Trial
from study.spec.wording import some
from trainables.data.loading import load_images
from trainables.data.parts import View
from trainables.models.pretrained import Facts
from trainables.operations.base import Operation
from trainables.operations.cues import TileShuffle
from trainables.operations.removals import Bilateral, ChannelSwap, Greying, Smoothing
from trainables.probes.base import Accuracy
from trainables.shapes.resampling import Draws, Resamples, interval
from trainables.shapes.subject import IMAGENET_OUTPUTS, ShapeTest, Tested


class Removal(NamedTuple):
    cue: str
    how: str
    strength: float
    operation: Operation


TILES = (2, 4, 8, 16)
REMOVALS = (
    *(Removal("shape", "Tiles a side", n, TileShuffle(n)) for n in TILES),
    *(
        Removal("texture", "Bilateral filter's diameter", diameter, Bilateral(diameter, sigma))
        for diameter, sigma in ((4, 50), (9, 125), (14, 200))
    ),
    *(Removal("texture", "Blur's sigma", sigma, Smoothing(sigma)) for sigma in (0.33, 1.33, 2.33)),
    *(Removal("colour", "Share of grey", share, Greying(share)) for share in (0.5, 1.0)),
    Removal("colour", "Channels swapped", 1, ChannelSwap()),
)


@dataclass(frozen=True)
class Suppression(ShapeTest):
    """How much accuracy is left once shape, texture or colour is removed.

    For each cue, the mean accuracy over its removals, divided by the clean `accuracy`.

    Attaches `suppression`, with the same for each removal.
    """

    view: View

    def reads_test_data(self, metric: str) -> bool:
        return self.view.side == "test"

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return Accuracy(self.view).scored_on(data)

    def check(self, data: PreparedData) -> None:
        Accuracy(self.view).check(data)
        if min(self.view.part.source.image_shape(data)[1:]) < TILES[-1]:
            raise Mistake(f"Suppression needs pictures of {TILES[-1]} px a side, or more.")

    def why_left_out(self, config: Any, data: PreparedData) -> str | None:
        found = self._outputs_by_label(config, data)
        return found if isinstance(found, str) else super().why_left_out(config, data)

    def measure(self, config: Any, trial: Trial) -> tuple[dict[str, Draws], Resamples]:
        subject, (part, side) = self.subject(config, trial), (self.view.part, self.view.side)
        outputs = self._outputs_by_label(config, trial.data)
        assert not isinstance(outputs, str)  # The plan would have left the test out.

        def right(*removed: Operation) -> np.ndarray:
            images = load_images(
                [replace(part, operations=(*part.operations, *removed))], side, trial
            )
            labels = images.labels.cpu().numpy()
            wanted = labels if outputs is None else outputs[labels]
            return subject.logits(images).argmax(1).numpy() == wanted

        clean, rows = right(), []
        pictures = part.draw(side, trial.seed, trial.data).tolist()
        resamples, by_cue = Resamples(pictures), defaultdict(list)
        for cue, how, strength, operation in REMOVALS:
            by_cue[cue].append(kept := resamples.ratio(right(operation), clean))
            about = {"cue": cue, "how": how, "strength": float(strength)}
            rows.append({**about, "kept": kept[0], **interval(kept)})
        trial.attach("suppression", rows)
        parts = {cue: np.mean(each, 0) for cue, each in by_cue.items()}
        parts["accuracy"] = resamples.ratio(clean, np.ones_like(clean))
        return parts, resamples

    def _outputs_by_label(self, config: Any, data: PreparedData) -> np.ndarray | str | None:
        """Or why there are none. A model trained here has the pictures' own labels."""
        if not isinstance(config, Tested):
            return None
        return outputs_for(self.view.part.source.class_names(data), data[config.model].details)


def outputs_for(classes: Sequence[str], model: Facts) -> np.ndarray | str:
    """By the outputs' names, or in order if they have none and there are as many."""
    if not model.outputs:
        return "the model has no classifier"
    names = [(name, output) for output, name in enumerate(model.classes)]
    if model.outputs == IMAGENET_OUTPUTS:
        from timm.data import ImageNetInfo

        info = ImageNetInfo()
        for output, wnid in enumerate(info.label_names()):
            whole = info.index_to_description(output)
            names += [(name, output) for name in (wnid, whole, *whole.split(","))]
    pairs = {(_plain(name), output) for name, output in names}
    uses = Counter(name for name, _ in pairs)
    known = {name: output for name, output in pairs if uses[name] == 1}
    if not (strange := [name for name in classes if _plain(name) not in known]):
        return np.array([known[_plain(name)] for name in classes])
    if len(classes) == model.outputs and _are_in_order(classes, model):
        return np.arange(model.outputs)
    return (
        f"the model has {model.outputs:,} outputs for the pictures' {len(classes):,} classes, "
        f"and no one output is called {some(strange, 3)}"
    )


def _are_in_order(classes: Sequence[str], model: Facts) -> bool:
    if model.outputs == IMAGENET_OUTPUTS:
        return list(classes) == list(map(str, range(IMAGENET_OUTPUTS)))
    # We put the folder 10 after 2, and torchvision's ImageFolder before it.
    sorts_alike = list(classes) == sorted(classes) or not all(map(str.isdecimal, classes))
    return sorts_alike and all(re.fullmatch(r"(LABEL_)?\d*", name) for name in model.classes)


def _plain(name: str) -> str:
    return name.replace("_", " ").strip().casefold()
