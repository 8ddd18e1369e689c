"""The rule that picks one epoch of a trial."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from study.spec.errors import Mistake

History = dict[int, dict[str, float]]
"""A trial's metrics, by epoch."""


def refuse_test_metric(user: str, metric: str, known_to_be: bool = False) -> None:
    words = re.findall(r"[a-z]+", re.sub(r"(?=[A-Z][a-z])", " ", metric).lower())
    if known_to_be or "test" in words:
        raise Mistake(
            f"{user} reads {metric!r}, a test metric. Select on training or validation metrics."
        )


def add_to(history: History, more: History) -> None:
    for epoch, metrics in more.items():
        history.setdefault(epoch, {}).update(metrics)


@dataclass(frozen=True)
class Selection:
    """The rule that picks the epoch at which a trial's results are read.

    The best epoch among those whose metrics reach `at_least`; the earliest, in a tie.

    With no metric to maximize or minimize, the last such epoch. If no epoch qualifies, the last.
    """

    maximize: str | None = None
    minimize: str | None = None
    at_least: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.maximize and self.minimize:
            raise Mistake("A selection rule can maximize or minimize a metric, not both.")
        for metric in self.metrics:
            refuse_test_metric("The selection rule", metric)

    @property
    def metrics(self) -> list[str]:
        return [name for name in (self.maximize, self.minimize, *self.at_least) if name]

    def rank(self, epoch: int, metrics: Mapping[str, float]) -> tuple[float, ...]:
        """Higher is better. It needs no other epoch, so a trial can keep weights as it goes."""
        if any(math.isnan(metrics.get(name, math.nan)) for name in self.metrics):
            return (0, epoch)
        if any(metrics[name] < floor for name, floor in self.at_least.items()):
            return (0, epoch)
        if self.maximize:
            return (1, metrics[self.maximize], -epoch)
        if self.minimize:
            return (1, -metrics[self.minimize], -epoch)
        return (1, epoch)

    def lacks(self, history: History) -> list[str]:
        """Its metrics that were never reported. A lone epoch is what any rule would pick."""
        epochs = history.values()
        return [m for m in self.metrics if len(epochs) > 1 and not any(m in e for e in epochs)]

    def pick(self, history: History) -> int | None:
        return max(history, key=lambda epoch: self.rank(epoch, history[epoch]), default=None)

    def __str__(self) -> str:
        rule = "the last epoch"
        if self.maximize or self.minimize:
            direction = "highest" if self.maximize else "lowest"
            rule = f"the epoch of {direction} {self.maximize or self.minimize}"
        floors = " and ".join(f"{name} >= {floor:g}" for name, floor in self.at_least.items())
        return f"{rule} with {floors}, else the last" if floors else rule
