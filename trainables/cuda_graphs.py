"""A small network's step is bound by the launching of its kernels. A CUDA graph launches them once.

A replay runs no Python, so it is kept to code that is known to do the same at every step.
"""

import gc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

from trainables import generators
from trainables.methods.base import Method
from trainables.models.base import Model
from trainables.recipe import Recipe

# Libraries choose their kernels and take their memory in the first.
EAGER_CALLS = 2


def can_replay(config: Recipe, device: str) -> bool:
    return (
        device == "cuda"
        and config.model.small
        and all(map(_bundled, (config.model, config.method)))
    )


def _bundled(component: Model | Method) -> bool:
    held = (value for value in vars(component).values() if isinstance(value, Model | Method))
    return type(component).__module__.startswith("trainables.") and all(map(_bundled, held))


@dataclass
class _Recording:
    arguments: tuple[Any, ...]
    """The graph reads these very tensors."""
    calls: int = 0
    """Eager ones in a row that drew nothing on the host."""
    graph: Any = None


class Replayer:
    """Calls one function, which returns nothing, through a graph for each shape of arguments."""

    def __init__(self) -> None:
        self._recordings: dict[Any, _Recording] = {}
        self._memory = torch.cuda.graph_pool_handle()

    def __call__(self, function: Callable[..., None], *arguments: Any) -> None:
        given = _tensors(arguments)
        shapes = tuple((tensor.shape, tensor.dtype) for tensor in given)
        if (recording := self._recordings.get(shapes)) is None:
            recording = self._recordings[shapes] = _Recording(
                tree_map_only(Tensor, torch.clone, arguments)
            )
        for place, tensor in zip(_tensors(recording.arguments), given, strict=True):
            place.copy_(tensor)
        if not recording.graph:
            _recording_stream().wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(_recording_stream()):
                self._call_or_record(function, recording)
            torch.cuda.current_stream().wait_stream(_recording_stream())
        if recording.graph:
            recording.graph.replay()

    def _call_or_record(self, function: Callable[..., None], recording: _Recording) -> None:
        if recording.calls < EAGER_CALLS:
            before = generators.position()
            function(*recording.arguments)
            recording.calls = recording.calls + 1 if generators.position() == before else 0
            return
        recording.graph = torch.cuda.CUDAGraph()
        gc.disable()  # Freeing another graph would spoil this one.
        # The thread that pins batches goes on meanwhile.
        recording.graph.capture_begin(self._memory, capture_error_mode="thread_local")
        try:
            function(*recording.arguments)
        finally:
            gc.enable()
            recording.graph.capture_end()


def _tensors(arguments: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(arguments) if isinstance(leaf, Tensor)]


@cache
def _recording_stream() -> torch.cuda.Stream:
    """One for the process, since cuBLAS keeps memory for each that it has seen."""
    return torch.cuda.Stream()
