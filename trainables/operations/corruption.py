"""A corruption as an image operation."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from study.spec.errors import unknown
from trainables.operations.base import PerImage
from trainables.operations.severities import CORRUPTIONS, SEVERITIES, constants


@dataclass(frozen=True)
class Corruption(PerImage):
    """One of the 15 corruptions of Hendrycks and Dietterich 2019, such as fog.

    Generated here, with the constants of the benchmark nearest in image size.
    """

    costly: ClassVar[bool] = True
    kind: str
    severity: int = 3

    def __post_init__(self) -> None:
        if self.kind not in CORRUPTIONS:
            raise unknown("corruption", self.kind, CORRUPTIONS)
        if self.severity not in SEVERITIES:
            raise unknown("severity", self.severity, SEVERITIES)

    def __str__(self) -> str:
        return f"{self.kind} {self.severity}"

    def apply(self, image: np.ndarray, random: np.random.Generator) -> np.ndarray:
        # Imported here, because a machine that only trains need not have SciPy.
        from trainables.operations import distortions

        settings = constants(self.kind, self.severity, min(image.shape[:2]))
        return getattr(distortions, self.kind)(image, random, *settings)
