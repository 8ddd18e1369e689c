"""Building a network for a device, and the form in which its weights are kept."""

from typing import Any

import torch
from torch import Tensor, nn

from study import Trial
from trainables.data.loading import Batches
from trainables.models.base import Model, Shape
from trainables.models.heads import GatedHeads

# On a CPU, small batches stay in the cache. On a GPU, large ones save kernel launches.
SCORING_BATCH = {"cpu": 64, "cuda": 1024}
WIDEST_CHANNEL_BLOCK = 16


def build_network(model: Model, shape: Shape, outputs: int, device: str) -> nn.Module:
    network = model.build(shape, outputs).to(device).to(memory_format=torch.channels_last)
    for layer in network.modules() if device == "cpu" else ():
        if isinstance(layer, nn.Conv2d) and _breaks_channels_last(layer):
            layer.weight.data = layer.weight.data.clone(memory_format=torch.contiguous_format)
            layer.register_forward_pre_hook(_in_plain_layout)
    return network


def _breaks_channels_last(layer: nn.Conv2d) -> bool:
    """Its backward pass then crashes or is wrong: github.com/uxlfoundation/oneDNN/issues/6035."""
    narrow = layer.in_channels // layer.groups < WIDEST_CHANNEL_BLOCK
    return narrow and layer.kernel_size == (1, 1) and layer.stride != (1, 1)


def _in_plain_layout(layer: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    return inputs[0].contiguous()


def weights_to_keep(network: nn.Module, shape: Shape, outputs: int) -> dict[str, Any]:
    return {"shape": shape, "outputs": outputs, "state": network.state_dict()}


def network_from_kept(model: Model, kept: dict[str, Any], device: str) -> nn.Module:
    network = build_network(model, kept["shape"], kept["outputs"], device)
    network.load_state_dict(kept["state"])
    return network.eval()


def network_of(config: Any, trial: Trial) -> nn.Module:
    """The network that an evaluation is to score."""
    return network_from_kept(config.model, trial.start_weights(), trial.device)


def start_from_kept(network: nn.Module, outputs: int, kept: dict[str, Any]) -> None:
    """Load a stage's weights. With another number of labels, the output layers start afresh."""
    state = kept["state"]
    if kept["outputs"] != outputs:
        fresh = {
            name: own
            for name, own in network.state_dict().items()
            if (_rows(state.get(name)), _rows(own)) == (kept["outputs"], outputs)
        }
        if isinstance(network, GatedHeads):  # The stage's gate weighed heads that are gone.
            fresh |= network.gate.state_dict(prefix="gate.")
        state = {**state, **fresh}
    network.load_state_dict(state)


def _rows(weights: Any) -> int | None:
    return len(weights) if getattr(weights, "ndim", 0) else None


@torch.no_grad()
def logits_on(network: nn.Module, images: Batches) -> Tensor:
    """With batch normalisation's running statistics, so that no image affects another."""
    network.eval()
    size = SCORING_BATCH[images.labels.device.type]
    return torch.cat([network(pixels) for pixels, _ in images.batches(size)])
