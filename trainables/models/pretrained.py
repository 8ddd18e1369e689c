"""Published weights as a source of initial weights."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from study import Data, Mistake, Prepared, PreparedData
from trainables.models.base import Model, Shape
from trainables.models.heads import Copies
from trainables.models.libraries import Architecture, Normalised, build_timm, timm_settings

FILE = "model.safetensors"


@dataclass(frozen=True)
class Pretrained(Data):
    """timm weights by their name on the Hugging Face Hub, as `timm/resnet18.a1_in1k`."""

    weights: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"timm/\w[\w.-]*", str(self.weights)):
            raise Mistake(f"Name weights as in 'timm/resnet18.a1_in1k', not {self.weights!r}.")

    @property
    def name(self) -> str:
        return self.weights

    @property
    def timm_name(self) -> str:
        return self.weights.removeprefix("timm/")

    @property
    def architecture(self) -> Architecture:
        return Architecture(self.weights)

    def missing(self, root: Path) -> str | None:
        return None if self._at_hand(root) else "a launch downloads these weights."

    def prepare(self, root: Path) -> Prepared:
        from safetensors import SafetensorError, safe_open

        timm_settings(self.timm_name)  # Names the nearest, before a download.
        path = self._at_hand(root) or self._download(root)
        try:
            safe_open(path, "pt")
        except SafetensorError as error:
            raise Mistake(
                f"{path} cannot be read ({error}). Delete it, and a launch downloads it."
            ) from None
        return Prepared(_fingerprint(path), "pretrained weights", root)

    def check(self, model: Model) -> None:
        """timm's weights for one architecture can differ in how they want pixels normalised."""

        def traits(name: str) -> object:
            settings = timm_settings(name.removeprefix("timm/"))
            return name.partition(".")[0], settings.mean, settings.std

        name = model.name if isinstance(model, Architecture) else ""
        if not name.startswith("timm/") or traits(name) != traits(self.weights):
            raise Mistake(f"{self.name} fits {self.architecture}, not {model}.")

    def network(self, shape: Shape, outputs: int, data: PreparedData) -> Normalised:
        """The last layer starts afresh, unless it has the published number of outputs."""
        from safetensors.torch import load_file

        root = data[self].details
        path = self._at_hand(root) or self._download(root)
        if _fingerprint(path) != data[self].fingerprint:
            raise Mistake(f"{self.name} here differs from the launch's.")
        return build_timm(self.timm_name, shape, outputs, load_file(path))

    def load_into(self, network: nn.Module, shape: Shape, outputs: int, data: PreparedData) -> None:
        trunk = next(part for part in network.modules() if isinstance(part, Normalised))
        published = self.network(shape, outputs, data)
        # Not strict, because a trunk under other heads has no last layer.
        trunk.load_state_dict(published.state_dict(), strict=False)
        for name, part in trunk.named_modules():
            for stage in part if isinstance(part, Copies) else ():
                stage.load_state_dict(published.get_submodule(name).state_dict())

    def _at_hand(self, root: Path) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        if (own := root / self.weights / FILE).is_file():
            return own
        cached = try_to_load_from_cache(self.weights, FILE)
        return Path(cached) if isinstance(cached, str) else None

    def _download(self, root: Path) -> Path:
        from huggingface_hub import hf_hub_download

        try:
            return Path(hf_hub_download(self.weights, FILE))
        except Exception as error:  # The client raises its HTTP library's errors too.
            cause = str(error).partition("\n")[0].rstrip(".")
            raise Mistake(
                f"the download failed ({cause}). Check the name, or put its {FILE} in "
                f"{root / self.weights}."
            ) from None


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]
