"""The four places that trained weights come from."""

import hashlib
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from pathlib import Path

import torch

from study import Mistake
from trainables.models import functions, huggingface
from trainables.models.base import Shape, first_line
from trainables.models.checkpoints import Weights, fitted, read_tensors
from trainables.models.libraries import (
    Architecture,
    Normalised,
    around_function,
    build_timm,
    timm_settings,
)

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
    def weights(self, side: int) -> Weights: ...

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
        from huggingface_hub import hf_hub_download

        repository = self._repository
        try:
            return [self._at_hand() or Path(hf_hub_download(repository, FILE))]
        except Exception as error:  # The client raises its HTTP library's errors too.
            raise Mistake(
                f"the download failed ({first_line(error)}). Check the name, or put its "
                f"{FILE} in {self.folder}."
            ) from None

    def weights(self, side: int) -> Weights:
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        (path,) = self.files()
        try:
            return Weights(load_file(path), timm_settings(self.name).num_classes)
        except SafetensorError as error:
            raise Mistake(
                f"{path} cannot be read ({error}). Delete it, and a launch downloads it."
            ) from None

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        return build_timm(self.name, shape, outputs, dict(weights.state))

    @property
    def _repository(self) -> str:
        settings = timm_settings(self.name)  # Names the nearest, before a download.
        untagged = "." not in self.name and settings.tag
        return f"timm/{self.name}.{settings.tag}" if untagged else f"timm/{self.name}"

    def _at_hand(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        if (file := self.folder / FILE).is_file():
            return file
        cached = try_to_load_from_cache(self._repository, FILE)
        return Path(cached) if isinstance(cached, str) else None


@dataclass(frozen=True)
class TransformersHub(Origin):
    name: str

    def missing(self) -> str | None:
        return None if huggingface.at_hand(self.name, True) else "a launch downloads these weights."

    def files(self) -> list[Path]:
        folder = huggingface.folder_of(self.name, True)
        if not (weights := sorted(folder.glob(huggingface.WEIGHTS))):
            raise Mistake(f"{folder} has no {FILE}. Name other weights as hf/OWNER/NAME@FILE.")
        return [*filter(Path.is_file, (folder / name for name in huggingface.SETTINGS)), *weights]

    def weights(self, side: int) -> Weights:
        return huggingface.read_weights(self.files()[0].parent)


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

    def weights(self, side: int) -> Weights:
        wanted = self.architecture.build((3, side, side), ODD_OUTPUTS).inner.state_dict()
        classifier = [name for name, tensor in wanted.items() if tensor.shape[:1] == (ODD_OUTPUTS,)]
        return fitted(read_tensors(self.path), wanted, classifier, self.key)

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        library, _, name = str(self.architecture.name).partition("/")
        if library != "timm":
            return super().network(weights, shape, outputs)
        head = {"num_classes": weights.outputs, "label_offset": 0}
        return build_timm(name, shape, outputs, dict(weights.state), **head)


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

    def weights(self, side: int) -> Weights:
        network = functions.called(self.function, 0).cpu()
        classifier, width = functions.classifier_of(network, (3, side, side))
        state, outputs = network.state_dict(), 0 if classifier is None else width
        if self.checkpoint:
            found = fitted(read_tensors(self.checkpoint.path), state, (), self.checkpoint.key)
            return replace(found, outputs=outputs)
        again = functions.called(self.function, 1).cpu().state_dict()
        drawn = sum(not torch.equal(tensor, again[name]) for name, tensor in state.items())
        return Weights(state, outputs, (f"{drawn:,} of its tensors are random",) if drawn else ())

    def network(self, weights: Weights, shape: Shape, outputs: int) -> Normalised:
        network = functions.called(self.function, 0).cpu()
        network.load_state_dict(weights.state)
        return around_function(network, shape, outputs or 1)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
