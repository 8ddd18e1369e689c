"""Evaluations that store small images, so that figures can show them without torch."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from study import Mistake, PreparedData, Trial
from study.spec.folds import FOLDS, Folded, folds_of
from trainables.data.categories import CATEGORIES, Category
from trainables.data.loading import load_images
from trainables.data.parts import View
from trainables.models.network import network_of, scoring_batch
from trainables.probes.base import OnView

MAPS_KEPT = 5


@dataclass(frozen=True)
class Samples:
    """Attaches `samples`: each view's first image of each class, as the network sees it.

    With no views, it shows the parts of the training set.
    """

    views: tuple[View, ...] = ()

    def __call__(self, config: Any, trial: Trial) -> Mapping[str, float]:
        views = self.views or [View(part, "train") for part in dict.fromkeys(config.data)]
        rows, names = [], _row_names(views, trial.data)
        for number, view in enumerate(views):
            part = view.part
            drawn = part.draw(view.side, trial.seed, trial.data)
            classes = part.source.open(trial.data)[part.split(view.side, trial.data)].labels[drawn]
            firsts = np.unique(classes, return_index=True)[1]
            images = load_images([part], view.side, trial)
            shown = images.batches(1, torch.from_numpy(firsts).to(trial.device))
            rows += [
                {
                    "view": number,
                    "source": part.source.name,
                    "side": view.side,
                    "operations": names[number],
                    "class": int(classes[first]),
                    "label": int(label),
                    **stored_image(pixels[0]),
                }
                for first, (pixels, label) in zip(firsts, shown, strict=True)
            ]
        trial.attach("samples", rows)
        return {}


@dataclass(frozen=True)
class FeatureAgreement(OnView):
    """How alike a convolution's outputs are on images and on their negatives, from -1 to 1.

    The outputs are taken after normalisation and ReLU, and before pooling. Each channel's Pearson
    correlation is over all images and places, and the result is their mean. A channel that is
    constant on both kinds of image is left out, and one that is constant on one counts as 0.

    Attaches `feature_maps`: the first image, its negative, and their most active channels.
    """

    convolution: int = 2

    @torch.no_grad()
    def __call__(self, config: Any, trial: Trial) -> float:
        network = network_of(config, trial)
        views = self.view, self.view.negated()
        sets = [load_images([view.part], view.side, trial) for view in views]
        sides = (images.batches(scoring_batch(images)) for images in sets)
        moments: list[Tensor] = []
        by_picture, outputs = [], []
        with self._layer(network).register_forward_hook(lambda *io: outputs.append(io[2].relu())):
            for (regular, _), (negative, _) in zip(*sides, strict=True):
                pair = torch.stack([regular, negative])
                network(pair.flatten(0, 1))
                maps = outputs.pop().unflatten(0, pair.shape[:2])
                if not moments:
                    trial.attach("feature_maps", _map_rows(pair[:, 0], maps[:, 0]))
                x, y = maps.double()
                products = torch.stack([torch.ones_like(x), x, y, x * x, y * y, x * y])
                moments.append(products.sum((1, 3, 4)))
                by_picture.append(products.sum((3, 4)).cpu())
        each, folds = torch.cat(by_picture, 1), torch.from_numpy(folds_of(sets[0].rows))
        by_fold = torch.zeros(len(each), FOLDS, each.shape[2]).double().index_add(1, folds, each)
        without = [_mean_correlation(by_fold.sum(1) - fold) for fold in by_fold.unbind(1)]
        return Folded(_mean_correlation(torch.stack(moments).sum(0)), np.array(without))

    def _layer(self, network: nn.Module) -> nn.Module:
        """The convolution, or the normalisation that follows it."""
        layers = list(network.modules())
        places = [place for place, layer in enumerate(layers) if isinstance(layer, nn.Conv2d)]
        if not 1 <= self.convolution <= len(places):
            raise Mistake(f"The model has {len(places)} convolutions, not {self.convolution}.")
        layer, *rest = layers[places[self.convolution - 1] :]
        return rest[0] if rest and isinstance(rest[0], nn.BatchNorm2d) else layer


def class_table(config: Any, trial: Trial) -> Mapping[str, float]:
    """Attaches `classes`: the source's classes, among the others of the set that they are from."""
    source = config.data[0].source
    used = source.categories or [Category("", "", "", n) for n in source.class_names(trial.data)]
    every = CATEGORIES if set(used) <= set(CATEGORIES) else used
    trial.attach(
        "classes", [{**category._asdict(), "used": category in used} for category in every]
    )
    return {}


def _row_names(views: Sequence[View], data: PreparedData) -> list[str]:
    """A sheet has a row for each source and name, so no two pictures of a class may share one."""

    def names(spell: Callable[[object], str], numbered: bool) -> Iterator[str]:
        for number, view in enumerate(views, 1):
            words = [*map(spell, view.part.operations), view.part.condition]
            yield " ".join(filter(None, words + [f"(view {number})"] * numbered))

    for spell in str, repr:
        named = zip(views, names(spell, numbered=False), strict=True)
        places = [(v.part.source.name, n, c) for v, n in named for c in v.part.class_numbers(data)]
        if len(set(places)) == len(places):
            return list(names(spell, numbered=False))
    return list(names(str, numbered=True))


def _mean_correlation(sums: Tensor) -> float:
    x, y, xx, yy, xy = sums[1:] / sums[0]
    variances = torch.stack([xx - x * x, yy - y * y])
    varies = variances > 1e-12
    correlation = torch.where(varies.all(0), (xy - x * y) / variances.prod(0).sqrt(), 0.0)
    return correlation[varies.any(0)].mean().item()


def _map_rows(pair: Tensor, maps: Tensor) -> list[dict[str, Any]]:
    """A channel's two maps share one grey scale, so that they can be compared by eye."""
    active = (maps > 0).sum((0, 2, 3)).argsort(descending=True, stable=True)[:MAPS_KEPT]
    shown: list[tuple[int | None, Tensor]] = [(None, pair)]
    for channel in active.tolist():
        both = maps[:, channel, None]
        shown.append((channel, both / both.max().clamp(min=1e-12)))
    return [
        {"negative": negative, "channel": channel, **stored_image(image)}
        for channel, both in shown
        for negative, image in zip((False, True), both, strict=True)
    ]


def stored_image(image: Tensor) -> dict[str, Any]:
    """`pixels` is the bytes of a uint8 array shaped (height, width, channels)."""
    _, height, width = image.shape
    pixels = (image * 255).round().to(torch.uint8).permute(1, 2, 0).cpu().numpy()
    return {"height": height, "width": width, "pixels": pixels.tobytes()}
