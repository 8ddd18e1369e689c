"""The four places that trained weights come from."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import nn

from study import Mistake
from trainables.data.stimuli import CATEGORIES
from trainables.models import functions, huggingface, processors
from trainables.models.base import Shape, first_line
from trainables.models.checkpoints import State, Weights, fitted, flattened, read_file
from trainables.models.feeding import Normalised
from trainables.models.libraries import Architecture, around_function, build_timm, timm_settings
from trainables.models.settings import feeding_in

FILE = "model.safetensors"
# No other layer is likely to have this many rows, so the classifier shows by its shape.
ODD_OUTPUTS = 997


@dataclass(frozen=True)
class Origin(ABC):
    architecture: Architecture

    def missing(self) -> str | None:
        return None

    @abstractmethod
    def files(self) -> list[Path]:
        """All that decides the network. This may download them."""

    @abstractmethod
    def weights(self, shape: Shape) -> Weights: ...

    def feeding(self, given: Collection[str]) -> dict[str, Any]:
        """The fields of a `Feeding` that are observed. The user has `given` some others."""
        library, _, name = str(self.architecture.name).partition("/")
        if library != "hf":
            return {}
        processor = huggingface.processor(name)
        seen, said = processors.observed(processor), processors.stated(processor)
        return {f: value for f, value in seen._asdict().items() if value != getattr(said, f)}

    def zero_shot(self, trained: bool = True) -> nn.Module | None:
        """The network that names the 16 categories by their words, if the weights have one."""
        return None

    def fingerprint(self) -> str:
        digests = []
        for path in self.files():
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
        return (digests[0] if len(digests) == 1 else _hash(str(digests).encode()))[:16]

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        network = self.architecture.build(shape, outputs or 1)
        state = network.inner.state_dict()
        for name, tensor in weights.state.items():
            rows = (*tensor.shape[:1], *state[name].shape[:1])
            if outputs == weights.outputs or rows != (weights.outputs, outputs):
                state[name] = tensor
        network.inner.load_state_dict(state)
        return network


@dataclass(frozen=True)
class TimmHub(Origin):
    name: str
    folder: Path
    """Where the user may have put the file."""

    def missing(self) -> str | None:
        return None if self._at_hand() else "a launch downloads these weights."

    def files(self) -> list[Path]:
        found = self._at_hand()
        try:
            return [found or self._download()]
        except Exception as error:  # The client raises its HTTP library's errors too.
            raise Mistake(
                f"the download failed ({first_line(error)}). Check the name, or put its "
                f"{self._names[0]} in {self.folder}."
            ) from None

    def weights(self, shape: Shape) -> Weights:
        (path,) = self.files()
        try:
            return Weights(read_file(path), timm_settings(self.name).num_classes)
        except Mistake as unread:
            raise Mistake(f"{unread} Delete it, and a launch downloads it.") from None

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        return build_timm(self.name, shape, outputs, dict(weights.state))

    @property
    def _names(self) -> list[str]:
        """Of the file, the safer first. Some weights are not on the Hub, but at an address."""
        settings = timm_settings(self.name)
        if settings.url and not settings.hf_hub_id:
            return [settings.url.rpartition("/")[2], FILE]
        name = settings.hf_hub_filename or "pytorch_model.bin"
        return [name.replace("pytorch_model.bin", FILE), name]

    def _download(self) -> Path:
        from huggingface_hub import errors, hf_hub_download

        if not (settings := timm_settings(self.name)).hf_hub_id:
            if not settings.url:
                raise LookupError("timm has published no weights for it")
            self.folder.mkdir(parents=True, exist_ok=True)
            torch.hub.download_url_to_file(settings.url, str(file := self.folder / self._names[0]))
            return file
        with suppress(errors.RemoteEntryNotFoundError):
            return Path(hf_hub_download(settings.hf_hub_id, self._names[0]))
        return Path(hf_hub_download(settings.hf_hub_id, self._names[1]))

    def _at_hand(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        places: list[Any] = [self.folder / name for name in (FILE, *self._names)]
        if repository := timm_settings(self.name).hf_hub_id:
            places += [try_to_load_from_cache(repository, name) for name in self._names]
        return next(
            (Path(p) for p in places if isinstance(p, str | Path) and Path(p).is_file()), None
        )


@dataclass(frozen=True)
class TransformersHub(Origin):
    name: str

    def missing(self) -> str | None:
        return None if huggingface.at_hand(self.name, True) else "a launch downloads these weights."

    def files(self) -> list[Path]:
        folder = self._folder
        if absent := huggingface.lacking(folder):
            raise Mistake(f"{folder} has no {absent[0]}. Add it, or name weights as hf/...@FILE.")
        words = huggingface.TOKENIZER if huggingface.is_zero_shot(folder) else ()
        patterns = (*huggingface.SETTINGS, huggingface.WEIGHTS, *words)
        return [file for pattern in patterns for file in sorted(folder.glob(pattern))]

    def weights(self, shape: Shape) -> Weights:
        return huggingface.read_weights(self._folder)

    def zero_shot(self, trained: bool = True) -> nn.Module | None:
        if not huggingface.is_zero_shot(self._folder):
            return None
        return huggingface.zero_shot(self._folder, CATEGORIES, trained)

    @cached_property
    def _folder(self) -> Path:
        return huggingface.folder_of(self.name, True)


@dataclass(frozen=True)
class Checkpoint(Origin):
    path: Path
    key: str

    def missing(self) -> str | None:
        return None if self.path.is_file() else f"there is no file {self.path}."

    def files(self) -> list[Path]:
        if absent := self.missing():
            raise Mistake(absent)
        return [self.path]

    def feeding(self, given: Collection[str]) -> dict[str, Any]:
        """A network that was trained here never met its publisher's processor."""
        ours = {"shape", "outputs", "state"} <= self.held.keys()
        return ({} if ours else super().feeding(given)) | feeding_in(self.held, given)

    def weights(self, shape: Shape) -> Weights:
        wanted, pooling = self.architecture.build(shape, ODD_OUTPUTS).inner.state_dict(), ""
        if timm_name := self.architecture.of_timm:
            # A transformer that pools its patches has its last normalisation after the pooling.
            pools = [any("fc_norm.weight" in name for name in s) for s in (self.held, wanted)]
            pooling = "avg" if pools == [True, False] else ""
            pooling = self.held["args.gp"] if "max" in str(self.held.get("args.gp")) else pooling
        if pooling:
            pooled = build_timm(timm_name, shape, ODD_OUTPUTS, pooling=pooling)
            wanted = pooled.inner.state_dict()
        classifier = [name for name, tensor in wanted.items() if tensor.shape[:1] == (ODD_OUTPUTS,)]
        return replace(self.fitted(wanted, classifier), pooling=pooling)

    def fitted(self, wanted: State, classifier: Collection[str] = ()) -> Weights:
        found, names = fitted(self.held, wanted, classifier, self.key), self.held.get("classes")
        named = isinstance(names, list | tuple) and all(isinstance(name, str) for name in names)
        return replace(found, classes=tuple(self.held["classes"])) if named else found

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        if not (name := self.architecture.of_timm):
            return super().network(weights, shape, outputs)
        head = {"num_classes": weights.outputs, "label_offset": 0}
        return build_timm(name, shape, outputs, dict(weights.state), weights.pooling, **head)

    @cached_property
    def held(self) -> dict[str, Any]:
        return dict(flattened(read_file(self.path)))


@dataclass(frozen=True)
class UserFunction(Origin):
    function: functions.Function
    checkpoint: Checkpoint | None

    def missing(self) -> str | None:
        if isinstance(self.function, functions.FileFunction) and not self.function.path.is_file():
            return f"there is no file {self.function.path}."
        return self.checkpoint.missing() if self.checkpoint else None

    def files(self) -> list[Path]:
        if absent := self.missing():
            raise Mistake(absent)
        source = [self.function.path] if isinstance(self.function, functions.FileFunction) else []
        return [*source, *(self.checkpoint.files() if self.checkpoint else ())]

    def fingerprint(self) -> str:
        """Nothing says which files a function reads, so what it returns counts too."""
        parts, network = [super().fingerprint()], functions.called(self.function, 0)
        parts += [f"{type(layer).__name__} {name}" for name, layer in network.named_modules()]
        for tensor in () if self.checkpoint else network.state_dict().values():
            parts.append(_hash(tensor.cpu().reshape(-1).view(torch.uint8).numpy().tobytes()))
        return _hash(str(parts).encode())[:16]

    def feeding(self, given: Collection[str]) -> dict[str, Any]:
        for name, layer in functions.called(self.function, 0).named_modules():
            if hasattr(layer, "mean") and hasattr(layer, "std") and not {"mean", "std"} <= {*given}:
                raise Mistake(
                    f"{name or 'the network'} has a mean and a std. If it normalises the pixels "
                    "itself, give --set mean=0 --set std=1. If not, give the values to use."
                )
        return self.checkpoint.feeding(given) if self.checkpoint else {}

    def weights(self, shape: Shape) -> Weights:
        network = functions.called(self.function, 0)
        classifier, width = functions.classifier_of(network, shape)
        state, outputs = network.state_dict(), 0 if classifier is None else width
        if self.checkpoint:
            return replace(self.checkpoint.fitted(state), outputs=outputs)
        again = functions.called(self.function, 1).state_dict()
        drawn = sum(not torch.equal(tensor, again[name]) for name, tensor in state.items())
        return Weights(state, outputs, (f"{drawn:,} of its tensors are random",) if drawn else ())

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        network = functions.called(self.function, 0)
        network.load_state_dict(weights.state)
        return around_function(network, shape, outputs or 1)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
