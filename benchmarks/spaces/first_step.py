"""The demo, which touches a file in its first training step."""

import os
from dataclasses import replace
from pathlib import Path
from unittest import mock

import torch

import trainables
from spaces import negatives_count
from study import Trial


def train(config: trainables.Training, trial: Trial) -> None:
    def noting(loss: torch.Tensor) -> None:
        torch.autograd.backward(loss)
        Path(os.environ["FIRST_STEP"]).touch()

    with mock.patch.object(torch.Tensor, "backward", noting):
        trainables.train(config, trial)


space = replace(negatives_count.space, train=train)
