"""Published weights as a source of initial weights."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from torch import nn

from study import Data, Mistake, Prepared, PreparedData
from trainables.models.base import last_linear
from trainables.models.families import Architecture, Normalised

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
    def architecture(self) -> Architecture:
        return Architecture(self.weights.partition(".")[0])

    def missing(self, root: Path) -> str | None:
        return None if self._at_hand(root) else "a launch downloads these weights."

    def prepare(self, root: Path) -> Prepared:
        path = self._at_hand(root) or self._download(root)
        return Prepared(_fingerprint(path), "pretrained weights", root)

    def load_into(self, network: nn.Module, data: PreparedData) -> None:
        """The last layer starts afresh, unless it has the published number of outputs."""
        from safetensors.torch import load_file

        root = data[self].details
        path = self._at_hand(root) or self._download(root)
        if _fingerprint(path) != data[self].fingerprint:
            raise Mistake(f"{self.name} here differs from the launch's.")
        inner = next(part.inner for part in network.modules() if isinstance(part, Normalised))
        published, own = load_file(path), inner.state_dict()
        fitting = {k: v for k, v in published.items() if k in own and v.shape == own[k].shape}
        head = f"{last_linear(inner)[0]}." if own.keys() - fitting.keys() else ""
        if unfilled := [key for key in own if key not in fitting and not key.startswith(head)]:
            raise Mistake(f"{self.name} has no weights that fit the model's {unfilled[0]}.")
        inner.load_state_dict(fitting, strict=False)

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
