"""The global random generators of the host, which libraries' augmentations draw from."""

import pickle
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch

States = tuple[bytes, ...]
"""Python's, NumPy's and torch's. As bytes, they can be compared."""


def states() -> States:
    name, keys, *position = np.random.get_state()
    plain = random.getstate(), (name, np.asarray(keys).tolist(), *position)
    return *map(pickle.dumps, plain), torch.get_rng_state().numpy().tobytes()


def set_states(wanted: States) -> None:
    random.setstate(pickle.loads(wanted[0]))
    np.random.set_state(pickle.loads(wanted[1]))
    torch.set_rng_state(torch.frombuffer(bytearray(wanted[2]), dtype=torch.uint8))


def seed_from(entropy: Sequence[int]) -> None:
    """Unlike `torch.manual_seed`, this leaves a GPU's generator alone."""
    for_python, for_numpy, for_torch = np.random.SeedSequence(entropy).generate_state(3).tolist()
    random.seed(for_python)
    np.random.seed(for_numpy)
    torch.default_generator.manual_seed(for_torch)


@contextmanager
def set_aside() -> Iterator[None]:
    """Whatever is drawn within leaves later draws as they would have been."""
    before = states()
    try:
        yield
    finally:
        set_states(before)
