"""Trained weights, published or the user's, to test or to start from."""

import hashlib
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
from trainables.data.stimuli import CATEGORIES
from trainables.models.base import Model, Shape
from trainables.models.checkpoints import Weights
from trainables.models.feeding import Feeding, Normalised, per_channel, square
from trainables.models.functions import FileFunction, Function
from trainables.models.heads import Copies
from trainables.models.libraries import Architecture, build_timm
from trainables.models.origins import Checkpoint, Origin, TimmHub, TransformersHub, UserFunction

NAME = r"\w[\w.-]*"
FORMS = "timm/NAME, hf/OWNER/NAME, timm/NAME@FILE, torchvision/NAME@FILE or FILE.py:FUNCTION"


class Facts(NamedTuple):
    outputs: int
    """0 without a classifier."""
    classes: tuple[str, ...] = ()
    zero_shot: bool = False
    feeding: Feeding = Feeding()
    sized: bool = False
    """Whether the size is that of the user or of the weights, and not just the architecture's."""
    pooling: str = ""
    root: Path = Path()
    files: str = ""
    """Their fingerprint."""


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
    mean: tuple[float, ...] | None = added(None, was=None)
    std: tuple[float, ...] | None = added(None, was=None)
    """These three replace the file's and the publisher's."""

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
        require(self.std is None or min(self.std, default=0) > 0, "std", "over 0", self.std)
        for name, values in (("mean", self.mean), ("std", self.std)):
            require(values is None or len(values) in (1, 3), name, "one number or three", values)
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
    def architecture(self) -> Architecture:
        return Architecture(self.weights)

    def missing(self, root: Path) -> str | None:
        return self._origin(root).missing()

    def prepare(self, root: Path) -> Prepared:
        """It builds the network, so that weights that do not fit stop the launch."""
        origin = self._origin(root)
        files, given = origin.fingerprint(), self._given
        with torch.random.fork_rng([]):
            stated = origin.architecture.feeding()._replace(**given)
            feeding = stated._replace(**(found := origin.feeding(given) | given))
            if zero_shot := origin.zero_shot() is not None:
                weights = Weights({}, len(CATEGORIES), ("zero-shot",), CATEGORIES)
            else:
                weights = origin.weights(feeding.shape)
                try:
                    origin.network(weights, feeding.shape, weights.outputs)
                except RuntimeError as error:
                    cause = " ".join(str(error).split())[:300]
                    raise Mistake(f"the weights do not fit the architecture: {cause}") from None
        # Results are stored under the files' fingerprint alone, where the architecture says it all.
        resized = "shape" in found.keys() - given and feeding.shape != Feeding().shape
        fingerprint, read = files, (tuple(feeding), weights.moved, weights.pooling)
        if resized or read != (stated, "", ""):
            fingerprint = hashlib.sha256(f"{files} {read}".encode()).hexdigest()[:16]
        outputs = f"{weights.outputs:,} outputs" if weights.outputs else "no classifier"
        notes = [outputs, str(feeding), weights.pooling and f"{weights.pooling} pooling"]
        classes = weights.classes if len(weights.classes) == weights.outputs else ()
        sized, pooling = "shape" in found, weights.pooling
        facts = Facts(weights.outputs, classes, zero_shot, feeding, sized, pooling, root, files)
        return Prepared(fingerprint, "; ".join(filter(None, [*notes, *weights.notes])), facts)

    def check(self, model: Model, data: PreparedData) -> None:
        """That a training of `model` can start from these weights."""

        def untagged(name: object) -> object:
            return str(name).partition(".")[0] if str(name).startswith("timm/") else name

        if not isinstance(model, Architecture) or untagged(model.name) != untagged(self.weights):
            raise Mistake(f"{self.name} fits {self.architecture}, not {model}.")
        if pooling := data[self].details.pooling:
            raise Mistake(
                f"{self.name} has {pooling} pooling. To train it, name a function that builds it "
                "with that global_pool, as FILE.py:FUNCTION@FILE."
            )

    def network(self, shape: Shape, outputs: int, data: PreparedData) -> Normalised:
        """The last layer starts afresh, unless it has the weights' number of outputs."""
        origin, feeding = self._unchanged(data), data[self].details.feeding
        network = origin.network(origin.weights(feeding.shape), shape, outputs)
        return Normalised(network.inner, *feeding[1:])

    def tested(self, shape: Shape, data: PreparedData, trained: bool = True) -> Normalised:
        """With the outputs that the plan gave, or else the same network with random weights."""
        facts = data[self].details
        if trained and not facts.zero_shot:
            return self.network(shape, facts.outputs or 1, data)
        origin, outputs = self._unchanged(data), facts.outputs or 1
        if facts.pooling:
            inner = build_timm(
                origin.architecture.of_timm, shape, outputs, pooling=facts.pooling
            ).inner
        else:
            inner = origin.zero_shot(trained) or origin.architecture.build(shape, outputs).inner
        return Normalised(inner, *facts.feeding[1:])

    def load_into(self, network: nn.Module, shape: Shape, outputs: int, data: PreparedData) -> None:
        trunk = next(part for part in network.modules() if isinstance(part, Normalised))
        published = self.network(shape, outputs, data)
        # Not strict, because a trunk under other heads has no last layer.
        trunk.load_state_dict(published.state_dict(), strict=False)
        for name, part in trunk.named_modules():
            for stage in part if isinstance(part, Copies) else ():
                stage.load_state_dict(published.get_submodule(name).state_dict())

    @property
    def _given(self) -> dict[str, Any]:
        colours = {"mean": self.mean, "std": self.std}
        given = {name: per_channel(values) for name, values in colours.items() if values}
        return given | ({"shape": square(self.side)} if self.side else {})

    def _unchanged(self, data: PreparedData) -> Origin:
        origin = self._origin(data[self].details.root)
        if origin.fingerprint() != data[self].details.files:
            raise Mistake(f"{self.name} here differs from the launch's.")
        return origin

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
