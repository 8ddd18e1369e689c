"""Building a network for a device, and the form in which its weights are kept."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from study import Mistake, Trial
from trainables import generators
from trainables.data.loading import Batches
from trainables.data.source import Source
from trainables.models.base import Model, Shape, last_layer_call
from trainables.models.feeding import Feeding
from trainables.models.heads import GatedHeads

# On a CPU, small batches stay in the cache. On a GPU, large ones save kernel launches.
SCORED_ON_A_CPU, MOST_SCORED_ON_A_GPU = 64, 1024
LARGE_SIDE, LARGE_SCORED_ON_A_CPU = 128, 16
# VGG-16's activations, the largest of the bundled networks'. Other trials may share the card.
BYTES_PER_PIXEL, SHARE_OF_A_CARD = 520, 1 / 16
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


@torch.no_grad()
def freeze(network: nn.Module, shape: Shape, device: str = "cpu") -> None:
    """Leaves the last layer alone to learn."""
    if isinstance(network, GatedHeads):
        network.requires_grad_(True).trunk.requires_grad_(False)
        return
    last, _ = last_layer_call(network.eval(), torch.zeros(1, *shape, device=device))
    if last is None:
        raise Mistake("frozen trains the last linear or convolutional layer, and there is none.")
    network.requires_grad_(False)
    last.layer.requires_grad_(True)


def weights_to_keep(
    network: nn.Module, shape: Shape, outputs: int, classes: Sequence[str] = ()
) -> dict[str, Any]:
    return {"shape": shape, "outputs": outputs, "classes": classes, "state": network.state_dict()}


def network_from_kept(model: Model, kept: dict[str, Any], device: str) -> nn.Module:
    network = build_network(model, kept["shape"], kept["outputs"], device)
    network.load_state_dict(kept["state"])
    return network.eval()


def network_of(config: Any, trial: Trial, kept: dict[str, Any] | None = None) -> nn.Module:
    """The network that an evaluation is to score."""
    torch.backends.cudnn.allow_tf32 = getattr(config, "tf32", True)
    return network_from_kept(config.model, kept or kept_by(config.model, trial), trial.device)


def kept_by(model: Model, trial: Trial) -> dict[str, Any]:
    """The weights that the trial starts from. A user's loop may report a bare state dict."""
    kept = trial.start_weights()
    if kept is None:
        raise Mistake("There are no weights to score: give `trial.report` some, as weights=...")
    if "state" in kept:
        return kept
    shape = next(
        source.image_shape(trial.data) for source in trial.data if isinstance(source, Source)
    )
    with generators.set_aside():
        blank = model.build(shape, 2).state_dict()
    differing = sorted(blank.keys() ^ kept.keys())
    if odd := [name for name in differing if name.rpartition(".")[2] not in Feeding._fields]:
        raise Mistake(f"The reported weights are not those of {model}: they differ in {odd[0]!r}.")
    sizes = (
        len(kept[name])
        for name in reversed(blank)
        if blank[name].shape != kept.get(name, blank[name]).shape
    )
    return {"shape": shape, "outputs": next(sizes, 2), "state": kept}


def start_from_kept(network: nn.Module, outputs: int, kept: dict[str, Any]) -> None:
    """Load a stage's weights. With another number of labels, the output layers start afresh."""
    state = kept["state"]
    if kept["outputs"] != outputs:
        fresh = {
            name: tensor
            for name, tensor in network.state_dict().items()
            if (_rows(state.get(name)), _rows(tensor)) == (kept["outputs"], outputs)
        }
        if isinstance(network, GatedHeads):  # The stage's gate weighed heads that are gone.
            fresh |= network.gate.state_dict(prefix="gate.")
            fresh |= dict(network.named_buffers(recurse=False))
        state = {**state, **fresh}
    network.load_state_dict(state)


def _rows(weights: Any) -> int | None:
    return len(weights) if getattr(weights, "ndim", 0) else None


def scoring_batch(images: Batches, fed: Shape | None = None) -> int:
    """`fed` is the shape that the network brings the images to, if it has its own."""
    shape = max(images.shape, fed or images.shape, key=lambda shape: shape[1] * shape[2])
    if (device := images.labels.device).type != "cuda":
        return LARGE_SCORED_ON_A_CPU if min(shape[1:]) > LARGE_SIDE else SCORED_ON_A_CPU
    memory = torch.cuda.get_device_properties(device).total_memory
    fitting = int(memory * SHARE_OF_A_CARD / (BYTES_PER_PIXEL * shape[1] * shape[2]))
    return max(1, min(fitting, MOST_SCORED_ON_A_GPU))


@torch.no_grad()
def logits_on(network: nn.Module, images: Batches, fed: Shape | None = None) -> Tensor:
    """With batch normalisation's running statistics, so that no image affects another."""
    network.eval()
    return torch.cat([network(pixels) for pixels, _ in images.batches(scoring_batch(images, fed))])
