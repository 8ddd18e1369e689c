import pytest
import torch

from tests.posed_cuda import posed_cuda


@pytest.fixture
def card():
    """A real GPU if there is one, and else a CPU that keeps its rules."""
    if torch.cuda.is_available():
        yield "cuda"
        return
    with posed_cuda():
        yield "cuda"
