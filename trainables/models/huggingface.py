"""Networks of the `transformers` library, by their name on the Hub or from a saved folder."""

import inspect
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from study import Mistake
from study.spec.wording import count, some
from trainables.models.base import first_line
from trainables.models.checkpoints import NAMED, Weights
from trainables.models.processors import as_patches

SETTINGS = ("config.json", "preprocessor_config.json", "processor_config.json")
WEIGHTS, SHARDS = "model*.safetensors", "model.safetensors.index.json"
TOKENIZER = ("*token*.json", "*.model", "vocab.*", "merges.txt")
PROMPT = "a photo of a {}."


class ZeroShot(nn.Module):
    """Gives the cosine of a picture's embedding with each name's, at the model's temperature."""

    def __init__(self, model: Any, texts: Tensor) -> None:
        super().__init__()
        self.model = model
        self.classifier = nn.Linear(texts.shape[1], len(texts), bias=False)
        scale = model.logit_scale.detach().exp() if hasattr(model, "logit_scale") else 1
        self.classifier.weight.data = functional.normalize(texts) * scale

    def forward(self, pixels: Tensor) -> Tensor:
        embed = self.model.get_image_features
        embedded = embed(**_inputs(embed, self.model.config, pixels)).pooler_output
        return self.classifier(functional.normalize(embedded))


def at_hand(name: str, weights: bool) -> Path | None:
    if Path(name).is_absolute():
        return Path(name)
    try:
        folder = _snapshot(name, weights, local_files_only=True)
    except FileNotFoundError:
        return None
    whole = (folder / SETTINGS[0]).is_file() and _has_processor(folder)
    return folder if whole and not (weights and lacking(folder)) else None


def lacking(folder: Path) -> list[str]:
    """An interrupted download leaves some files whole, and others absent."""
    wanted = ["model.safetensors"]
    if not (folder / wanted[0]).is_file() and (folder / SHARDS).is_file():
        with _reading(folder):
            wanted = sorted({*json.loads((folder / SHARDS).read_bytes())["weight_map"].values()})
    wanted += ["tokenizer_config.json"] if is_zero_shot(folder) else []
    return [file for file in wanted if not (folder / file).is_file()]


def folder_of(name: str, weights: bool = False) -> Path:
    """With the network's settings, and its `weights` if they are wanted. It may download."""
    if folder := at_hand(name, weights):
        return folder
    _library()
    try:
        return _snapshot(name, weights)
    except Exception as error:  # The client raises its HTTP library's errors too.
        raise Mistake(
            f"the download failed ({first_line(error)}). Check the name, or put its "
            "files in a folder, and name that as hf/FOLDER."
        ) from None


def processor(name: str) -> Any:
    if not _has_processor(folder := folder_of(name)):
        raise Mistake(f"{folder} has no {SETTINGS[1]}. Save the image processor there too.")
    with _reading(folder) as library:
        return library.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)


def build(name: str, outputs: int) -> nn.Module:
    with _reading(folder := folder_of(name)) as library:
        config = library.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        config.num_labels = outputs
        network = library.AutoModelForImageClassification.from_config(config).float()
    network.register_forward_pre_hook(_by_name, with_kwargs=True)
    network.register_forward_hook(_only_logits)
    return network


def is_zero_shot(folder: Path) -> bool:
    """Whether the weights are those of a network that embeds both pictures and texts."""
    with _reading(folder) as library:
        config = library.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        kind = library.MODEL_FOR_ZERO_SHOT_IMAGE_CLASSIFICATION_MAPPING.get(type(config), None)
    return hasattr(kind, "get_image_features") and kind.__name__ in (config.architectures or ())


@torch.no_grad()
def zero_shot(folder: Path, names: Sequence[str], trained: bool = True) -> ZeroShot:
    with _reading(folder) as library:
        kind = library.AutoModelForZeroShotImageClassification
        if trained:
            model, found = _pretrained(kind, folder)
            _require(found["missing_keys"])
        else:
            config = library.AutoConfig.from_pretrained(folder, trust_remote_code=False)
            model = kind.from_config(config)
        tokenizer = library.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        # SigLIP reads the last place, so its texts must be as long as they were in training.
        full = {
            "padding": "max_length",
            "max_length": model.config.text_config.max_position_embeddings,
        }
        texts = tokenizer([PROMPT.format(name) for name in names], return_tensors="pt", **full)
        return ZeroShot(model, model.float().eval().get_text_features(**texts).pooler_output)


def read_weights(folder: Path) -> Weights:
    with _reading(folder) as library:
        network, found = _pretrained(library.AutoModelForImageClassification, folder)
    state, missing = network.state_dict(), sorted(found["missing_keys"])
    classifier = [name for name in state if "classifier" in name]
    _require(() if missing == sorted(classifier) else missing)
    unused = sorted(found["unexpected_keys"])
    names = () if missing else tuple(name for _, name in sorted(network.config.id2label.items()))
    kept = {name: tensor for name, tensor in state.items() if name not in missing}
    return Weights(kept, len(names), (f"not used: {some(unused, NAMED)}",) if unused else (), names)


def _pretrained(kind: Any, folder: Path) -> Any:
    return kind.from_pretrained(
        folder, use_safetensors=True, trust_remote_code=False, output_loading_info=True
    )


def _require(missing: Any) -> None:
    if missing:
        raise Mistake(f"it lacks {count(len(missing), 'tensor')}: {some(sorted(missing), NAMED)}.")


def _has_processor(folder: Path) -> bool:
    return any((folder / file).is_file() for file in SETTINGS[1:])


def _snapshot(name: str, weights: bool, **options: Any) -> Path:
    from huggingface_hub import snapshot_download

    wanted = [*SETTINGS, *([WEIGHTS, SHARDS, *TOKENIZER] if weights else [])]
    return Path(snapshot_download(name, allow_patterns=wanted, **options))


def _inputs(forward: Any, config: Any, pixels: Tensor) -> dict[str, Any]:
    taken = inspect.signature(forward).parameters
    if "spatial_shapes" in taken:
        return as_patches(pixels, config.vision_config.patch_size)
    any_size = {"interpolate_pos_encoding": True} if "interpolate_pos_encoding" in taken else {}
    return {"pixel_values": pixels, **any_size}


def _by_name(network: nn.Module, inputs: Any, _: Any) -> Any:
    return (), _inputs(network.forward, network.config, *inputs)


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
    except (OSError, ValueError, KeyError, ImportError, RuntimeError, SafetensorError) as error:
        raise Mistake(f"{folder} cannot be read: {first_line(error)}.") from None
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()
