"""Whether torch can use this machine's GPU, and what a trial that has one needs beside it."""

import platform
import re
import shutil
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from study.planning.plan import Plan
from study.spec.torch_state import convolves_in_tf32
from study.spec.wording import count

FIRST_WITH_TF32 = (8, 0)


def has_nvidia_driver() -> bool:
    return shutil.which("nvidia-smi") is not None


def gpu_fault() -> str | None:
    """Why torch cannot train on a GPU here, or None. A card that is too old is still listed."""
    if sys.platform == "darwin":
        return "Apple's GPUs are not supported"
    if "torch" not in sys.modules:  # Importing it takes seconds.
        if not (has_nvidia_driver() or shutil.which("rocm-smi")):
            return "there is no GPU driver"
        if not find_spec("torch"):
            return "torch is not installed"
    import torch

    if not torch.cuda.is_available():
        return f"torch {torch.__version__} finds no CUDA device"
    try:
        pixels = torch.ones(1, 1, 3, 3, device="cuda")
        torch.conv2d(pixels, pixels).relu().item()
    except (AssertionError, RuntimeError) as error:
        return "a small computation failed with " + str(error).strip().partition("\n")[0]
    return None


def cuda_in_use() -> bool:
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


def device_name(device: str) -> str:
    """For a record: all about the device that can change a number."""
    torch = sys.modules.get("torch")
    if device != "cuda":
        capability = f", {torch.backends.cpu.get_cpu_capability()}" if torch else ""
        return f"cpu ({platform.machine()}{capability}{_processor()})"
    if not (torch and cuda_in_use()):
        return "cuda (not used by the worker itself)"
    tf32 = convolves_in_tf32() and torch.cuda.get_device_capability() >= FIRST_WITH_TF32
    return f"cuda ({torch.cuda.get_device_name()}{', TF32' if tf32 else ''})"


@cache
def _processor() -> str:
    """Two models with the same instructions can get other kernels, and so other numbers."""
    with suppress(OSError):
        if found := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.M):
            return f", {found[1]}"
    return ""


def cpus_beside_a_gpu(plan: Plan, available: float) -> float:
    wanted = max(plan.calls[trial].cost.cpus for trial in plan.graph)
    return plan.request.cpus_per_trial or max(1, min(wanted, int(available)))


def idle_cards(plan: Plan) -> tuple[str, ...]:
    """A note, if a trial is given more GPUs than it can use."""
    asked = int(plan.request.gpus_per_trial or 0)
    used = max(plan.calls[trial].cost.cards or asked for trial in plan.graph)
    note = f"These trials use {count(used, 'GPU')} each, and leave {asked - used} of {asked} idle."
    return (note,) if used < asked else ()
