"""Trained weights, published or the user's, to test or to start from."""

import os
import re
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from study import Data, Mistake, Prepared, PreparedData, added
from study.spec.errors import require
from study.spec.paths import expanded, shortened
from study.spec.wording import printable
from trainables.models.base import Model, Shape
from trainables.models.functions import FileFunction, Function
from trainables.models.heads import Copies
from trainables.models.libraries import Architecture, Normalised, timm_settings
from trainables.models.origins import Checkpoint, Origin, TimmHub, TransformersHub, UserFunction

NAME = r"\w[\w.-]*"
FORMS = "timm/NAME, hf/OWNER/NAME, timm/NAME@FILE, torchvision/NAME@FILE or FILE.py:FUNCTION"


class Facts(NamedTuple):
    root: Path
    side: int
    outputs: int
    """0 without a classifier."""
    classes: tuple[str, ...]


@dataclass(frozen=True)
class Pretrained(Data):
    """Weights that were trained elsewhere, to test or to start from.

    By name, as `timm/resnet18.a1_in1k` or `timm/resnet18@best.pt`, or by a function.
    """

    weights: str | Function
    file: Path | str | None = added(None, was=None)
    _: KW_ONLY
    key: str = added("", was="")
    """Which network, if the file holds several."""
    side: int | None = added(None, was=None)
    mean: tuple[float, float, float] | None = added(None, was=None)
    std: tuple[float, float, float] | None = added(None, was=None)
    """These three replace the publisher's."""

    def __post_init__(self) -> None:
        """A file's place is kept apart from the name, so that it is no part of a trial's id."""
        weights, file, key = self.weights, self.file, self.key
        if isinstance(weights, str):
            weights, at, typed = weights.partition("@")
            if (keyed := re.fullmatch(r"(.+)#([\w.]+)", typed)) and not expanded(typed).exists():
                typed, key = keyed.groups()
            file = typed if at else file
            weights = _parsed(weights, file is not None)
        require(callable(weights) or isinstance(weights, str), "A model", FORMS, weights)
        require(self.side is None or self.side >= 1, "side", "1 or more", self.side)
        require(self.std is None or min(self.std) > 0, "std", "over 0", self.std)
        parsed = {"weights": weights, "file": None if file is None else _located(file), "key": key}
        for name, value in parsed.items():
            object.__setattr__(self, name, value)

    @property
    def name(self) -> str:
        name = str(getattr(self.weights, "__name__", self.weights))
        if name.startswith("hf/") and Path(name[3:]).is_absolute():
            name = f"hf/{Path(name).name}"
        return printable(name if self.file is None else f"{name}@{Path(self.file).name}")

    @property
    def timm_name(self) -> str:
        return str(self.weights).removeprefix("timm/")

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.weights)

    def missing(self, root: Path) -> str | None:
        return self._origin(root).missing()

    def prepare(self, root: Path) -> Prepared:
        """It builds the network, so that weights that do not fit stop the launch."""
        origin = self._origin(root)
        fingerprint = origin.fingerprint()
        with torch.random.fork_rng([]):
            side = self.side or origin.architecture.published_side()
            weights = origin.weights(side)
            try:
                network = self._fed(origin.network(weights, (3, side, side), weights.outputs))
            except RuntimeError as error:
                cause = " ".join(str(error).split())[:300]
                raise Mistake(f"the weights do not fit the architecture: {cause}") from None
        mean, std = (
            " ".join(f"{value:.3g}" for value in buffer.flatten())
            for buffer in network.buffers(False)
        )
        outputs = f"{weights.outputs:,} outputs" if weights.outputs else "no classifier"
        summary = "; ".join([outputs, f"{side} px, mean {mean}, deviation {std}", *weights.notes])
        return Prepared(fingerprint, summary, Facts(root, side, weights.outputs, weights.classes))

    def check(self, model: Model) -> None:
        """timm's weights for one architecture can differ in how they want pixels normalised."""

        def traits(name: object) -> object:
            if not isinstance(name, str) or not name.startswith("timm/"):
                return name
            settings = timm_settings(name.removeprefix("timm/"))
            return name.partition(".")[0], settings.mean, settings.std

        if not isinstance(model, Architecture) or traits(model.name) != traits(self.weights):
            raise Mistake(f"{self.name} fits {self.architecture}, not {model}.")
        if self.mean or self.std:
            raise Mistake("A training normalises as its architecture does: give no mean or std.")

    def network(self, shape: Shape, outputs: int, data: PreparedData) -> Normalised:
        """The last layer starts afresh, unless it has the weights' number of outputs."""
        facts = data[self].details
        origin = self._origin(facts.root)
        if origin.fingerprint() != data[self].fingerprint:
            raise Mistake(f"{self.name} here differs from the launch's.")
        return self._fed(origin.network(origin.weights(facts.side), shape, outputs))

    def untrained(self, shape: Shape, outputs: int, data: PreparedData) -> Normalised:
        return self._fed(self._origin(data[self].details.root).architecture.build(shape, outputs))

    def load_into(self, network: nn.Module, shape: Shape, outputs: int, data: PreparedData) -> None:
        trunk = next(part for part in network.modules() if isinstance(part, Normalised))
        published = self.network(shape, outputs, data)
        # Not strict, because a trunk under other heads has no last layer.
        trunk.load_state_dict(published.state_dict(), strict=False)
        for name, part in trunk.named_modules():
            for stage in part if isinstance(part, Copies) else ():
                stage.load_state_dict(published.get_submodule(name).state_dict())

    def _fed(self, network: Normalised) -> Normalised:
        mean, std = (buffer.flatten().tolist() for buffer in (network.mean, network.std))
        return Normalised(network.inner, self.mean or mean, self.std or std)

    def _origin(self, root: Path) -> Origin:
        weights = self.weights
        if isinstance(weights, str) and weights.startswith("hf/") and (root / weights).is_dir():
            weights = f"hf/{(root / weights).absolute()}"
        architecture = Architecture(weights)
        file = None if self.file is None else Checkpoint(architecture, root / self.file, self.key)
        if callable(weights):
            return UserFunction(architecture, weights, file)
        library, _, name = weights.partition("/")
        if library == "hf":
            return file or TransformersHub(architecture, name)
        return file or TimmHub(architecture, name, root / weights)


def short_names(models: Collection[str]) -> dict[str, str]:
    """Each model under a name to publish: of a path, it has only what tells it from the others."""
    for kept in range(1, max(map(len, models), default=0)):
        if len(names := {shortened(model, kept): model for model in models}) == len({*models}):
            return names
    return {model: model for model in models}


def _parsed(name: str, has_file: bool) -> Any:
    if function := re.fullmatch(r"(.+\.py):(\w+)", name):
        return FileFunction(_located(function[1]).absolute(), function[2])
    if name.startswith("hf/") and name[3:] and expanded(name[3:]).is_dir():
        return f"hf/{_located(name[3:])}"
    if re.fullmatch(r".*\.(pt|pth|ckpt|safetensors|bin|tar)", name):
        raise Mistake(f"Say which architecture the file is for, as in timm/resnet50@{name}.")
    if re.fullmatch(f"torchvision/{NAME}", name) and not has_file:
        raise Mistake(
            f"Give {name} its weights, as {name}@FILE. timm has torchvision's own, "
            "under names such as timm/resnet50.tv_in1k."
        )
    if not re.fullmatch(rf"(timm/|torchvision/|hf/{NAME}/)?{NAME}", name):
        raise Mistake(f"Name a model as {FORMS}, not {name!r}.")
    return name if "/" in name else f"timm/{name}"


def _located(typed: Path | str) -> Path:
    """Absolute if it is here, since workers have other folders. Else it may be under --data."""
    path = expanded(typed)
    return Path(os.path.abspath(path)) if path.exists() else path  # noqa: PTH100
