"""Saving, seeding and resetting torch. A trial that has no use for torch never imports it."""

import gc
import io
import random
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from study.spec.serialization import packed, unpacked
from study.spec.torch_settings import TorchSettings, applied


def to_bytes(state: Any) -> bytes:
    import torch

    buffer = io.BytesIO()
    torch.save(packed(state), buffer)
    return buffer.getvalue()


def from_bytes(stored: bytes) -> Any:
    import torch

    return unpacked(torch.load(io.BytesIO(stored), map_location="cpu", weights_only=True))


def require_loadable(stored: bytes) -> None:
    """Fail at the first save, rather than days later at the first load."""
    import torch

    if unsafe := torch.serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(stored)):
        raise TypeError(
            "Weights and checkpoints may hold tensors, NumPy arrays, numbers, text, paths, "
            "argparse's Namespace, lists and dicts only, such as state_dict() gives. "
            f"This one holds {', '.join(sorted(unsafe))}."
        )


@contextmanager
def seeded(seed: int, threads: int, settings: TorchSettings | None = None) -> Iterator[None]:
    """Seeds every global generator, under these settings alone. The caller's come back after."""
    import numpy as np

    def set_up_torch() -> None:
        import torch

        if torch.cuda.is_initialized():
            if "torch._dynamo" in sys.modules:
                torch.compiler.reset()  # Its caches hold an earlier trial's CUDA graphs.
            gc.collect()
            torch.cuda.empty_cache()
        restoring.callback(torch.set_rng_state, torch.get_rng_state())
        restoring.callback(torch.set_num_threads, torch.get_num_threads())
        restoring.enter_context(applied(settings or {}))
        torch.set_num_threads(threads)
        torch.manual_seed(seed)

    with ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state())
        random.seed(seed)
        np.random.seed(seed)
        if "torch" in sys.modules:
            set_up_torch()
        else:
            restoring.enter_context(_OnImport(set_up_torch))
        yield


def convolves_in_tf32() -> bool:
    import torch

    # Reading `allow_tf32` raises once a script has used the newer setting.
    return torch.backends.cudnn.conv.fp32_precision == "tf32"  # type: ignore[attr-defined]


class _OnImport:
    """Acts once torch is imported, for a trainable that imports it in its own body."""

    def __init__(self, action: Callable[[], None]) -> None:
        self._action, self._looking = action, False

    def __enter__(self) -> None:
        sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        if name != "torch" or self._looking:
            return None
        self._looking = True
        spec: Any = find_spec(name)
        self._looking = False
        if spec:
            execute = spec.loader.exec_module

            def execute_and_act(module: Any) -> None:
                # Whether this trial or an earlier one imports torch must not move its draws.
                drawn = random.getstate()
                execute(module)
                random.setstate(drawn)
                self._action()

            spec.loader.exec_module = execute_and_act
        return spec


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


def restore_generators(states: dict[str, Any], device: str) -> None:
    import numpy as np
    import torch

    random.setstate(states["python"])
    np.random.set_state(states["numpy"])
    torch.set_rng_state(states["torch"])
    if states["cuda"] is not None and device == "cuda":
        torch.cuda.init()  # Its start would otherwise apply the trial's seed after this state.
        torch.cuda.set_rng_state(states["cuda"])
