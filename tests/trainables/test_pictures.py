import io
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
import torch
from torch import nn

from study import Trial
from study.spec import torch_state
from trainables import (
    SVGG,
    FeatureAgreement,
    MlxtendDigits,
    Model,
    Operation,
    Part,
    Samples,
    Training,
    View,
)
from trainables.data.loading import load_images
from trainables.models.network import weights_to_keep

DIGITS = Part(MlxtendDigits(), 200)
VIEW = View(DIGITS, "train")


@dataclass(frozen=True)
class Shade(Operation):
    by: int

    def __call__(self, images):
        return images // self.by


@dataclass(frozen=True)
class Linear(Model):
    """Two live channels, each a line in the pixel, and a dead one."""

    def build(self, shape, outputs):
        network = nn.Sequential(nn.Conv2d(1, 3, 1), nn.Flatten())
        network[0].weight.data = torch.tensor([1.0, -2.0, 0.0]).view(3, 1, 1, 1)
        network[0].bias.data = torch.tensor([0.0, 2.0, -1.0])
        return network


def evaluate(evaluation, config, network, tmp_path):
    kept = torch_state.to_bytes(weights_to_keep(network, (1, 28, 28), 10))
    trial = Trial(0, data={DIGITS.source: DIGITS.source.prepare(tmp_path)}, start=kept)
    value = evaluation(config, trial)
    (stored,) = trial.output.attachments.values()
    return value, pl.read_parquet(io.BytesIO(stored)), trial


def pixels(rows):
    return np.array([np.frombuffer(image, np.uint8) for image in rows["pixels"]])


def test_samples_show_each_part_as_the_network_gets_it(tmp_path):
    config = Training((DIGITS, DIGITS.negated(1), DIGITS))
    value, rows, _ = evaluate(Samples(), config, nn.Identity(), tmp_path)
    regular, negative = rows.partition_by("view")
    assert value == {}
    assert regular["label"].to_list() == negative["class"].to_list() == list(range(10))
    assert negative["label"].to_list() == [*range(1, 10), 0]
    assert (pixels(negative) == 255 - pixels(regular)).all()


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([{"classes": [0]}, {"classes": [1]}], [""]),
        (
            [{"operations": [Shade(n)]} for n in (2, 4)],
            [repr(Shade(n)) for n in (2, 4)],
        ),
        ([{}, {"label_shift": 1}], ["(view 1)", "(view 2)"]),
    ],
)
def test_views_that_would_hide_each_other_get_rows_of_their_own(tmp_path, parts, expected):
    samples = Samples(tuple(View(Part(DIGITS.source, 50, **how)) for how in parts))
    _, rows, _ = evaluate(samples, None, nn.Identity(), tmp_path)
    assert rows["operations"].unique(maintain_order=True).to_list() == expected


def test_outputs_that_are_linear_in_the_pixel_are_perfectly_opposed(tmp_path):
    config = Training((DIGITS,), Linear())
    value, _, _ = evaluate(FeatureAgreement(VIEW, 1), config, Linear().build(0, 0), tmp_path)
    assert value == pytest.approx(-1)


def test_agreement_and_maps_are_those_of_the_second_convolution(tmp_path):
    torch.manual_seed(0)
    network = SVGG().build((1, 28, 28), 10)
    network(torch.rand(8, 1, 28, 28))
    value, rows, trial = evaluate(FeatureAgreement(VIEW), Training((DIGITS,)), network, tmp_path)

    images, _ = next(load_images([DIGITS], "train", trial).batches(1000))
    maps = np.stack([network.eval()[:5](x).relu().detach() for x in (images, 1 - images)])
    pairs = [maps[:, :, channel].reshape(2, -1) for channel in range(16)]
    live = [np.corrcoef(p)[0, 1] if p.std(1).all() else 0 for p in pairs if p.std(1).any()]
    assert value == pytest.approx(np.mean(live), abs=1e-4)

    active = np.argsort(-(maps[:, 0] > 0).sum((0, 2, 3)), kind="stable")[:5]
    assert rows["channel"].to_list()[::2] == [None, *active]
    first = maps[:, 0, active[0]].reshape(2, -1)
    assert pixels(rows)[2:4] == pytest.approx(255 * first / first.max(), abs=0.51)
