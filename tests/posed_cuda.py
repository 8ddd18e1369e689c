"""A CPU that poses as a CUDA card: real values, under CUDA's rules about devices.

A tensor is on the card if its storage is marked. Refused are: operations on both devices, NumPy's
view of the card, a host generator for a draw on the card, and any use of it in a forked child.
Kernels, streams, CUDA graphs, autocast and memory are not imitated.
"""

import os
import warnings
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

ANSWERS = {"device": torch.device("cuda", 0), "is_cuda": True, "is_cpu": False}
MAY_MIX = {
    "copy_",
    "_foreach_copy_",
    "_has_compatible_shallow_copy_type",
    "__set__",
    "is_same_size",
}
FOLLOW_THE_FIRST = ("expand_as", "view_as", "reshape_as", "new_")
MIXED = "Expected all tensors to be on the same device"


def tensors_in(*values):
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def on_card(tensor):
    return tensor.layout == torch.strided and getattr(tensor.untyped_storage(), "posed", False)


def marked(result):
    for tensor in tensors_in(result):
        tensor.untyped_storage().posed = True
    return result


def names_card(value):
    return isinstance(value, str | torch.device) and str(value).startswith("cuda")


def on_host(value):
    return "cpu" if names_card(value) else value


def storage(tensor):
    return tensor.untyped_storage()._cdata


class PosedCard(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.process = os.getpid()

    def __torch_function__(self, function, kinds, arguments=(), options=None):
        options, name = dict(options or {}), getattr(function, "__name__", "")
        if name == "__get__" and on_card(arguments[0]):
            attribute = getattr(function.__self__, "__name__", "")
            return ANSWERS[attribute] if attribute in ANSWERS else marked(function(*arguments))
        if name in ("__get__", "_parse_to", "device", "backward", *MAY_MIX):
            return function(*arguments, **options)
        if name == "__deepcopy__":
            return (marked if on_card(arguments[0]) else lambda copy: copy)(function(*arguments))
        if name in ("numpy", "__array__", "pin_memory") and on_card(arguments[0]):
            raise TypeError(f"{name} does not take a tensor on cuda:0")
        if name == "pin_memory":
            return arguments[0].clone()
        if name in ("to", "cpu", "cuda", "type_as"):
            return self.moved(function, name, arguments, options)
        card = self.runs_on_card(name, arguments, options)
        if options.get("device") is not None:
            card, options["device"] = names_card(options["device"]), on_host(options["device"])
        if not card:
            return function(*arguments, **options)
        self.require_first_process()
        if options.get("generator") is not None:
            raise RuntimeError("Expected a 'cuda' device type for generator but found 'cpu'")
        result = function(*arguments, **options)
        host = {storage(given) for given in tensors_in(arguments, options) if not on_card(given)}
        if any(storage(tensor) in host for tensor in tensors_in(result)):
            if name in ("as_tensor", "asarray"):
                return marked(result.clone())
            if name.endswith("_") and not name.startswith("_foreach"):
                raise RuntimeError(f"{MIXED} ({name} into the host)")
        marked([tensor for tensor in tensors_in(result) if storage(tensor) not in host])
        return result

    def runs_on_card(self, name, arguments, options):
        if name in (
            "__getitem__",
            "__setitem__",
        ):  # The host may index the card, but not the reverse.
            index = [tensor for tensor in tensors_in(arguments[1]) if tensor.ndim]
            if not on_card(arguments[0]) and any(map(on_card, index)):
                raise RuntimeError("indices should be on cpu or on the indexed tensor's device")
            return on_card(arguments[0])
        if name.startswith(FOLLOW_THE_FIRST):
            return on_card(arguments[0])
        tensors = tensors_in(arguments, options)
        card = any(map(on_card, tensors))
        if card and any(tensor.ndim and not on_card(tensor) for tensor in tensors):
            raise RuntimeError(f"{MIXED} ({name})")
        return card

    def moved(self, function, name, arguments, options):
        tensor = result = arguments[0]
        card = {"cpu": False, "cuda": True}.get(name, on_card(tensor))
        for target in (*arguments[1:], *options.values()):
            if isinstance(target, Tensor | str | torch.device):
                card = on_card(target) if isinstance(target, Tensor) else names_card(target)
        if card or on_card(tensor):
            self.require_first_process()
        if name != "cuda":
            options = {key: on_host(value) for key, value in options.items()}
            result = function(*map(on_host, arguments), **options)
        if card != on_card(tensor) and storage(result) == storage(tensor):
            result = result.clone()
        return marked(result) if card else result

    def require_first_process(self):
        if os.getpid() != self.process:
            raise RuntimeError("Cannot re-initialize CUDA in forked subprocess")


@contextmanager
def posed_cuda():
    import timm  # noqa: F401  # Its import, with torchvision's, looks for a card.

    answers = {
        **dict.fromkeys(["is_available", "is_initialized", "is_bf16_supported"], True),
        **dict.fromkeys(["init", "empty_cache", "set_rng_state", "manual_seed_all"], None),
        "is_current_stream_capturing": False,
        "get_rng_state": torch.zeros(16, dtype=torch.uint8),
        "get_device_name": "posed",
        "get_device_capability": (9, 0),
        "get_device_properties": SimpleNamespace(total_memory=80 * 10**9),
    }
    replaced = {
        **{f"torch.cuda.{name}": answer for name, answer in answers.items()},
        "torch.accelerator.is_available": False,  # The DataLoader would pin in a thread.
    }
    with ExitStack() as patches:
        for name, answer in replaced.items():
            patches.enter_context(mock.patch(name, lambda *_, answer=answer, **__: answer))
        patches.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "'pin_memory' argument")
        with PosedCard():
            yield
