"""Networks of the `transformers` library, by their name on the Hub or from a saved folder."""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from torch import nn

from study import Mistake
from study.spec.wording import count, some
from trainables.models.base import first_line
from trainables.models.checkpoints import NAMED, Weights

SETTINGS = ("config.json", "preprocessor_config.json")
WEIGHTS = "model*.safetensors"


def at_hand(name: str, weights: bool) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    if Path(name).is_absolute():
        return Path(name)
    cached = [try_to_load_from_cache(name, file) for file in SETTINGS]
    folder = Path(cached[0]).parent if all(isinstance(file, str) for file in cached) else None  # type: ignore[arg-type]
    return folder if folder and (not weights or any(folder.glob(WEIGHTS))) else None


def folder_of(name: str, weights: bool = False) -> Path:
    """With the network's settings, and its `weights` if they are wanted. It may download."""
    from huggingface_hub import snapshot_download

    if folder := at_hand(name, weights):
        return folder
    _library()
    wanted = [*SETTINGS, *([WEIGHTS, f"{WEIGHTS}.index.json"] if weights else [])]
    try:
        return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # The client raises its HTTP library's errors too.
        raise Mistake(
            f"the download failed ({first_line(error)}). Check the name, or put its "
            f"{', '.join(SETTINGS)} and model.safetensors in a folder, and name that as hf/FOLDER."
        ) from None


def feeding(name: str) -> tuple[int, tuple[float, ...], tuple[float, ...]]:
    """The side, mean and deviation that its publisher gives, for pixels in [0, 1]."""
    if not (folder := folder_of(name)).joinpath(SETTINGS[1]).is_file():
        raise Mistake(f"{folder} has no {SETTINGS[1]}. Save the image processor there too.")
    with _reading(folder) as library:
        processor = library.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    size = processor.crop_size if processor.do_center_crop else processor.size
    white = 255 * (processor.rescale_factor if processor.do_rescale else 1)
    given = (
        (processor.image_mean, processor.image_std)
        if processor.do_normalize
        else ((0, 0, 0), (1, 1, 1))
    )
    mean, std = (tuple(value / white for value in values) for values in given)
    return size.get("height") or size.get("shortest_edge"), mean, std


def build(name: str, outputs: int) -> nn.Module:
    with _reading(folder := folder_of(name)) as library:
        config = library.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        config.num_labels = outputs
        network = library.AutoModelForImageClassification.from_config(config).float()
    if "interpolate_pos_encoding" in inspect.signature(network.forward).parameters:
        network.register_forward_pre_hook(_at_any_size, with_kwargs=True)
    network.register_forward_hook(_only_logits)
    return network


def read_weights(folder: Path) -> Weights:
    with _reading(folder) as library:
        network, found = library.AutoModelForImageClassification.from_pretrained(
            folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    state, missing = network.state_dict(), sorted(found["missing_keys"])
    classifier = [name for name in state if "classifier" in name]
    if missing and missing != sorted(classifier):
        raise Mistake(f"it lacks {count(len(missing), 'tensor')}: {some(missing, NAMED)}.")
    unused = sorted(found["unexpected_keys"])
    names = () if missing else tuple(name for _, name in sorted(network.config.id2label.items()))
    kept = {name: tensor for name, tensor in state.items() if name not in missing}
    return Weights(kept, len(names), (f"not used: {some(unused, NAMED)}",) if unused else (), names)


def _at_any_size(_: nn.Module, inputs: Any, named: dict[str, Any]) -> Any:
    return inputs, {**named, "interpolate_pos_encoding": True}


def _only_logits(_: nn.Module, __: Any, output: Any) -> Any:
    return output.logits


def _library() -> Any:
    try:
        import transformers
    except ImportError:
        raise Mistake("hf/ models need transformers: pip install transformers") from None
    return transformers


@contextmanager
def _reading(folder: Path) -> Iterator[Any]:
    """Without the library's own report of the weights: the plan gives ours."""
    from safetensors import SafetensorError

    library = _library()
    logging = library.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield library
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise Mistake(f"{folder} cannot be read: {first_line(error)}.") from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
