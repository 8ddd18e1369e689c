"""All that `study` asks of torch. Only a process that runs trials calls these."""

import gc
import io
import platform
import random
from typing import Any


def to_bytes(state: Any) -> bytes:
    import torch

    buffer = io.BytesIO()
    torch.save(state, buffer)
    return buffer.getvalue()


def from_bytes(stored: bytes) -> Any:
    import torch

    return torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True)


def require_loadable(stored: bytes) -> None:
    """Fail at the first save, rather than days later at the first load."""
    import torch

    if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(stored)):
        raise TypeError(
            "Weights and checkpoints may hold tensors, numbers, text, lists and dicts only, "
            f"such as state_dict() gives. This one holds {', '.join(sorted(unsafe))}."
        )


def reset(seed: int, threads: int) -> None:
    """Undo what an earlier trial in this process may have set, and seed every global generator."""
    import numpy as np
    import torch

    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()
    torch.set_num_threads(threads)
    torch.set_default_dtype(torch.float32)
    torch.set_grad_enabled(True)
    torch.set_float32_matmul_precision("highest")
    if torch.are_deterministic_algorithms_enabled():
        torch.use_deterministic_algorithms(False)
    torch.backends.cudnn.benchmark = False
    torch.backends.cudnn.deterministic = False
    random.seed(seed)
    np.random.seed(seed)
    torch.manual_seed(seed)


def generator_states() -> dict[str, Any]:
    import numpy as np
    import torch

    name, keys, *position = np.random.get_state()
    return {
        "python": random.getstate(),
        "numpy": (name, np.asarray(keys).tolist(), *position),
        "torch": torch.get_rng_state(),
        "cuda": torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None,
    }


def restore_generators(states: dict[str, Any]) -> None:
    import numpy as np
    import torch

    random.setstate(states["python"])
    np.random.set_state(states["numpy"])
    torch.set_rng_state(states["torch"])
    if states["cuda"] is not None and torch.cuda.is_initialized():
        torch.cuda.set_rng_state(states["cuda"])


def cuda_works() -> bool:
    import torch

    return torch.cuda.is_available()


def cuda_in_use() -> bool:
    import torch

    return torch.cuda.is_initialized()


def device_name(device: str) -> str:
    import torch

    if device == "cuda":
        return f"cuda ({torch.cuda.get_device_name() if cuda_in_use() else 'unused'})"
    return f"cpu ({platform.machine()}, {torch.backends.cpu.get_cpu_capability()})"
