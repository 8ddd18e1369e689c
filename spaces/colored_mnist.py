"""Arjovsky et al. 2019, ColoredMNIST: can a penalty make a network ignore a colour that misleads?

    python -m study.launch colored_mnist

The label is whether a digit is under 5, flipped a quarter of the time. Its colour matches the
label in 80% and 90% of two training environments, and in 10% of the test. ERM is plain training,
IRM adds their penalty, and Grey sees no colour. The settings are the authors', who chose those of
IRM and Grey with the test accuracy in view. Their table is of 10 runs, as `--seeds 10` gives.
"""

from dataclasses import dataclass

import torch
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from study import Claim, Cost, Figure, Paper, Plannable, Score, Space, Trial, grid, picture_mean
from trainables import MLP, MNIST, Part, load_images

DIGITS = Part(MNIST())
COLOUR_FLIPS, LABEL_FLIPS, PENALTY_FROM = (0.2, 0.1, 0.9), 0.25, 190


@dataclass(frozen=True)
class Config(Plannable):
    width: int
    learning_rate: float
    l2: float
    steps: int
    penalty: float = 0
    grey: bool = False
    digits: Part = DIGITS

    def cost(self, data: object) -> Cost:
        return Cost(units=self.steps * self.width * (self.width + (196 if self.grey else 392)))


def environments(config: Config, trial: Trial) -> list[tuple[torch.Tensor, torch.Tensor]]:
    """Two to train on, and the test: the last sixth of the training digits."""
    images = load_images([config.digits], "all", trial)
    order, trained = torch.tensor(images.rows).argsort(), len(images) * 5 // 6
    shuffled, made = order[torch.randperm(trained)], []
    dealt = shuffled[::2], shuffled[1::2], order[trained:]
    for places, flips in zip(dealt, COLOUR_FLIPS, strict=True):
        pixels, digits = next(images.batches(len(places), places))
        labels = (digits < 5) ^ (torch.rand(len(places)) < LABEL_FLIPS).to(trial.device)
        colours = labels ^ (torch.rand(len(places)) < flips).to(trial.device)
        both = pixels[:, :, ::2, ::2] * torch.stack([~colours, colours], 1)[:, :, None, None]
        shown = both.sum(1, keepdim=True) if config.grey else both
        made.append((shown.contiguous(), labels[:, None].float()))
    return made


def train(config: Config, trial: Trial) -> None:
    torch.manual_seed(trial.seed)
    *training, (test_pixels, test_labels) = environments(config, trial)
    model = MLP(2, config.width, batch_norm=False, weights="glorot")
    network = model.build((test_pixels.shape[1], 14, 14), 1).to(trial.device)
    adam, first = torch.optim.Adam(network.parameters(), config.learning_rate), 0
    if state := trial.restore():
        first = state["step"] + 1
        network.load_state_dict(state["network"])
        adam.load_state_dict(state["adam"])
    for step in range(first, config.steps):
        factor, each = torch.ones((), device=trial.device, requires_grad=True), []
        for pixels, labels in training:
            risk = cross_entropy(factor * (logits := network(pixels)), labels)
            (slope,) = torch.autograd.grad(risk, factor, create_graph=True)
            each.append(torch.stack([risk, slope**2, ((logits > 0) == labels).float().mean()]))
        risk, penalty, accuracy = torch.stack(each).mean(0)
        if step % 20 == 0 or step == config.steps - 1:
            test = picture_mean(((network(test_pixels) > 0) == test_labels)[:, 0])
            trial.report(step, {"loss": risk, "train_accuracy": accuracy, "test_accuracy": test})
        weight = config.penalty if step >= PENALTY_FROM else min(config.penalty, 1)
        squares = sum(parameter.square().sum() for parameter in network.parameters())
        adam.zero_grad()
        ((risk + config.l2 * squares + weight * penalty) / max(weight, 1)).backward()
        adam.step()
        trial.checkpoint({"step": step, "network": network.state_dict(), "adam": adam.state_dict()})


ROWS = {
    "ERM": Config(256, 0.001, 0.001, 501),
    "IRM": Config(390, 0.00049, 0.00111, 501, penalty=91_257),
    "Grey": Config(83, 0.00282, 0.00086, 101, grey=True),
}
# Accuracy in training, in the test, and the latter's deviation over 10 runs.
PAPER = {"ERM": (0.874, 0.171, 0.007), "IRM": (0.708, 0.669, 0.025), "Grey": (0.735, 0.730, 0.005)}
TRAINING, TEST = (
    {row: Score(metric, {"method": row}, paper=values[column]) for row, values in PAPER.items()}
    for column, metric in enumerate(["train_accuracy", "test_accuracy"])
)
CLAIMS = [
    Claim(
        f"M{number}",
        f"{row}'s test accuracy is within three of the paper's deviations of the paper's mean",
        [TEST[row].within(3 * deviation, of=mean)],
        percent=True,
        figure="accuracy",
    )
    for number, (row, (_, mean, deviation)) in enumerate(PAPER.items(), 1)
]
COLUMNS = {"Training": [*TRAINING.values()], "Test": [*TEST.values()]}

space = Space(
    train,
    lambda levels, scale: ROWS[levels["method"]],
    grid(method=list(ROWS)),
    seeds=3,
    scales=("laptop",),
    claims=CLAIMS,
    paper=Paper("Arjovsky et al. 2019", "Invariant Risk Minimization"),
    figures={"accuracy": Figure("Accuracy", COLUMNS, kind="table", by="method", percent=True)},
    effects=["test_accuracy"],
)
