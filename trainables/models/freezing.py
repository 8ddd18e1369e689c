"""Leaving a network's last layer alone to learn."""

import torch
from torch import nn

from study import Mistake
from trainables.models.base import Shape
from trainables.models.heads import GatedHeads


def freeze(network: nn.Module, shape: Shape) -> None:
    network.requires_grad_(False)
    if isinstance(network, GatedHeads):
        network.requires_grad_(True).trunk.requires_grad_(False)
    else:
        _last_to_run(network, shape).requires_grad_(True)


@torch.no_grad()
def _last_to_run(network: nn.Module, shape: Shape) -> nn.Module:
    """The order in which layers are declared need not be that in which they run."""
    ran: list[nn.Module] = []
    layers = [own for own in network.modules() if isinstance(own, nn.Linear | nn.Conv2d)]
    hooks = [own.register_forward_pre_hook(lambda layer, _: ran.append(layer)) for own in layers]
    if layers:
        network.eval()(torch.zeros(1, *shape, device=layers[0].weight.device))
    for hook in hooks:
        hook.remove()
    if not ran:
        raise Mistake("frozen trains the last linear or convolutional layer, and there is none.")
    return ran[-1]
