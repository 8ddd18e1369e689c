"""The global random generators of the host, which libraries' augmentations draw from."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch


def seed_all(seed: int) -> None:
    """A GPU's too."""
    for seed_generator in (torch.manual_seed, np.random.seed, random.seed):
        seed_generator(seed)


def seed_from(entropy: Sequence[int]) -> None:
    """Unlike `torch.manual_seed`, this leaves a GPU's generator alone."""
    for_python, for_numpy, for_torch = np.random.SeedSequence(entropy).generate_state(3).tolist()
    random.seed(for_python)
    np.random.seed(for_numpy)
    torch.default_generator.manual_seed(for_torch)


@contextmanager
def set_aside() -> Iterator[None]:
    """Whatever is drawn within leaves later draws as they would have been."""
    of_python, of_numpy, of_torch = random.getstate(), np.random.get_state(), torch.get_rng_state()
    try:
        yield
    finally:
        random.setstate(of_python)
        np.random.set_state(of_numpy)
        torch.set_rng_state(of_torch)
