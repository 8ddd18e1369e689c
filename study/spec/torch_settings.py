"""Torch's global settings as plain data, so that they can follow a space to its trials."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any, NamedTuple

TorchSettings = Mapping[str, Any]
"""Those that differ from torch's defaults, by name."""

CUDNN_PRECISIONS = ("cuda.conv precision", "cuda.rnn precision")


class Switch(NamedTuple):
    default: Any
    read: Callable[[], Any]
    write: Callable[[Any], object]

    @property
    def value(self) -> Any:
        """None for an older spelling of a precision, which torch won't read beside the newer."""
        with suppress(RuntimeError):
            return self.read()
        return None


def current() -> dict[str, Any]:
    switches = _switches().items() if "torch" in sys.modules else ()
    return {name: value for name, switch in switches if (value := switch.value) != switch.default}


def apply(settings: TorchSettings) -> None:
    """Writes only what differs: some writes are slow, and some cannot be undone."""
    for name, switch in _switches().items() if "torch" in sys.modules else ():
        if (wanted := settings.get(name, switch.default)) is None or switch.value != wanted:
            switch.write(switch.default if wanted is None else wanted)


@contextmanager
def applied(settings: TorchSettings) -> Iterator[None]:
    """The caller's come back after."""
    before = current()
    try:
        apply(settings)
        yield
    finally:
        apply(before)


@contextmanager
def recorded() -> Iterator[dict[str, Any]]:
    """Filled at the end with what the block would have set in a fresh process."""
    made: dict[str, Any] = {}
    with applied({}):
        deaf = _deaf_precisions() if "torch" in sys.modules else set()
        yield made
        made |= current()
    if general := made.get("cuda.all precision"):
        made |= dict.fromkeys(deaf - made.keys(), general)


def _deaf_precisions() -> set[str]:
    """Once written, cuDNN's no longer follow the general one, as they do in a fresh process."""
    switches = _switches()
    switches["generic.all precision"].write("ieee")
    deaf = {name for name in CUDNN_PRECISIONS if switches[name].value != "ieee"}
    switches["generic.all precision"].write("none")
    return deaf


@cache
def _switches() -> dict[str, Switch]:
    """In the order of writing: a switch may move those after it."""
    import torch

    cuda, cudnn, mkldnn = torch.backends.cuda, torch.backends.cudnn, torch.backends.mkldnn

    def attribute(owner: object, name: str, default: Any) -> Switch:
        return Switch(default, partial(getattr, owner, name), partial(setattr, owner, name))

    def precisions(*operations: str) -> dict[str, Switch]:
        # The attributes of torch.backends reach only some of these.
        read, write = torch._C._get_fp32_precision_getter, torch._C._set_fp32_precision_setter
        return {
            (name := f"{operation} precision"): Switch(
                "tf32" if name in CUDNN_PRECISIONS else "none",
                partial(read, *operation.split(".")),
                partial(write, *operation.split(".")),
            )
            for operation in operations
        }

    def device() -> str:
        # torch.get_default_device() would start CUDA, in a launcher that may have no GPU.
        context = getattr(torch._GLOBAL_DEVICE_CONTEXT, "device_context", None)
        return str(context.device) if context else "cpu"

    return {
        "dtype": Switch(
            "float32",
            lambda: str(torch.get_default_dtype()).removeprefix("torch."),
            lambda name: torch.set_default_dtype(getattr(torch, name)),
        ),
        "device": Switch(
            "cpu", device, lambda name: torch.set_default_device(None if name == "cpu" else name)
        ),
        "grad": Switch(True, torch.is_grad_enabled, torch.set_grad_enabled),
        "anomaly": Switch(False, torch.is_anomaly_enabled, torch.set_anomaly_enabled),
        "flush_denormal": Switch(
            False, lambda: sys.float_info.min / 2 == 0, torch.set_flush_denormal
        ),
        "deterministic": Switch(
            0,
            torch.get_deterministic_debug_mode,
            lambda mode: torch.use_deterministic_algorithms(mode > 0, warn_only=mode == 1),
        ),
        "cudnn.enabled": attribute(cudnn, "enabled", True),
        "cudnn.benchmark": attribute(cudnn, "benchmark", False),
        "cudnn.deterministic": attribute(cudnn, "deterministic", False),
        "mkldnn.enabled": attribute(mkldnn, "enabled", True),
        "mkldnn.deterministic": attribute(mkldnn, "deterministic", False),
        "fp16 reduction": attribute(cuda.matmul, "allow_fp16_reduced_precision_reduction", True),
        "bf16 reduction": attribute(cuda.matmul, "allow_bf16_reduced_precision_reduction", True),
        "fp16 accumulation": attribute(cuda.matmul, "allow_fp16_accumulation", False),
        "flash attention": Switch(True, cuda.flash_sdp_enabled, cuda.enable_flash_sdp),
        "efficient attention": Switch(
            True, cuda.mem_efficient_sdp_enabled, cuda.enable_mem_efficient_sdp
        ),
        "math attention": Switch(True, cuda.math_sdp_enabled, cuda.enable_math_sdp),
        "cudnn attention": Switch(True, cuda.cudnn_sdp_enabled, cuda.enable_cudnn_sdp),
        **precisions("generic.all", "cuda.all", "mkldnn.all"),
        "float32_matmul_precision": Switch(
            "highest", torch.get_float32_matmul_precision, torch.set_float32_matmul_precision
        ),
        "cudnn.allow_tf32": attribute(cudnn, "allow_tf32", True),
        **precisions("cuda.matmul", "cuda.conv", "cuda.rnn"),
        **precisions("mkldnn.matmul", "mkldnn.conv", "mkldnn.rnn"),
    }
