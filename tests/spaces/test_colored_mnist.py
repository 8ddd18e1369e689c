"""ColoredMNIST's environments and loop, on the digits that come with the install."""

from dataclasses import replace

import pytest
import torch

from spaces import colored_mnist
from spaces.colored_mnist import ROWS, environments, train
from study import Trial
from study.spec import torch_state
from tests.trainables.conftest import card  # noqa: F401
from tests.trainables.small import DIGITS
from trainables import Part

IRM = replace(ROWS["IRM"], digits=Part(DIGITS), width=8, steps=4)


@pytest.fixture(scope="module")
def data():
    return {DIGITS: DIGITS.prepare(None)}


def test_colour_follows_the_noisy_label_and_the_test_is_the_last_sixth(data):
    torch.manual_seed(0)
    made = environments(IRM, Trial(data=data))
    agree = [(pixels.sum((2, 3)).argmax(1) == y[:, 0]).float().mean() for pixels, y in made]
    assert agree == pytest.approx([0.8, 0.9, 0.1], abs=0.04)
    images, digits, _ = DIGITS.open(data)["train"]
    pixels, labels = made[2]
    assert pixels.sum(1).equal(torch.tensor(images[3333:, 0, ::2, ::2]) / 255)
    assert (labels[:, 0].numpy() == (digits[3333:] < 5)).mean() == pytest.approx(0.75, abs=0.05)


def test_the_loop_runs_on_a_card(data, card):  # noqa: F811
    train(IRM, on_card := Trial(0, card, data))
    train(IRM, on_cpu := Trial(0, "cpu", data))
    assert on_card.output.history[3] == pytest.approx(on_cpu.output.history[3], abs=0.01)


def test_the_loop_descends_the_papers_loss_and_resumes(data, monkeypatch):
    monkeypatch.setattr(colored_mnist, "PENALTY_FROM", 2)
    saved, whole, resumed = [], Trial(data=data), Trial(data=data)
    whole.checkpoint = lambda state: saved.append(torch_state.to_bytes(state))
    resumed.restore = lambda: torch_state.from_bytes(saved[1])
    train(IRM, whole)
    train(IRM, resumed)
    assert resumed.output.history == {3: whole.output.history[3]}
    torch.manual_seed(0)
    training = environments(IRM, Trial(data=data))[:2]
    network = colored_mnist.MLP(2, 8, False, "glorot").build((2, 14, 14), 1)
    adam = torch.optim.Adam(network.parameters(), IRM.learning_rate)
    for weight in (1, 1, 91_257, 91_257):
        loss = IRM.l2 * sum(parameter.norm() ** 2 for parameter in network.parameters())
        for pixels, y in training:
            z = network(pixels)
            risk, slope = (z.exp().log1p() - y * z).mean(), ((z.sigmoid() - y) * z).mean()
            loss = loss + (risk + weight * slope**2) / 2
        adam.zero_grad()
        (loss / weight).backward()
        adam.step()
    found = torch_state.from_bytes(saved[3])["network"]
    torch.testing.assert_close(found, network.state_dict(), atol=2e-5, rtol=0)
