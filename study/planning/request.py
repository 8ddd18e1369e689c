"""What one launch asks for, by command or by `study.run`."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from study.spec.claims import LOOKS
from study.spec.errors import Mistake, require, unknown
from study.spec.paths import expanded

LOGGERS = {"tensorboard": "tensorboardX", "mlflow": "mlflow", "wandb": "wandb"}
"""With the module that each needs."""


@dataclass(frozen=True)
class Request:
    scale: str | None = None
    results: str = "results"
    data: Path | None = None
    name: str | None = None
    seeds: int | None = None
    budget: int | None = None
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    set: Mapping[str, Any] = field(default_factory=dict)
    stand_in: Sequence[str] = ()
    dry_run: bool = False
    retry_failed: bool = False
    rerun: bool = False
    replay: str | None = None
    inline: bool = False
    address: str | None = None
    cpus_per_trial: float | None = None
    gpus_per_trial: float | None = None
    trial_timeout: float | None = None
    until_decided: bool = False
    max_seeds: int | None = None
    hours: float | None = None
    log: Sequence[str] = ()
    callbacks: Sequence[Any] = ()

    def __post_init__(self) -> None:
        seeds, cpus, gpus = self.seeds, self.cpus_per_trial, self.gpus_per_trial
        require(seeds is None or (type(seeds) is int and seeds > 0), "--seeds", "1 or more", seeds)
        require(cpus is None or _within(0.001, cpus), "--cpus-per-trial", "more than 0", cpus)
        shares = gpus is None or (_within(0, gpus) and (0.001 <= gpus < 1 or gpus % 1 == 0))
        require(shares, "--gpus-per-trial", "a fraction under 1 or whole", gpus)
        limited = self.trial_timeout is None or _within(0.001, self.trial_timeout, 10**9)
        require(limited, "--trial-timeout", "more than 0 seconds", self.trial_timeout)
        for flag, given in {"--max-seeds": self.max_seeds, "--hours": self.hours}.items():
            if given is not None and not self.until_decided:
                raise Mistake(f"{flag} limits --until-decided. Give that too.")
        capped = self.max_seeds is None or _within(LOOKS[0], self.max_seeds)
        require(capped, "--max-seeds", f"{LOOKS[0]} or more, the first look", self.max_seeds)
        timed = self.hours is None or _within(1e-9, self.hours)
        require(timed, "--hours", "more than 0", self.hours)
        for logger in self.log:
            if logger not in LOGGERS:
                raise unknown("logger", logger, LOGGERS)
        needs_ray = {"--address": self.address, "--log": self.log, "callbacks=": self.callbacks}
        if self.inline and (option := next(filter(needs_ray.get, needs_ray), None)):
            raise Mistake(f"{option} needs Ray, and --inline runs without it. Leave one out.")

    @property
    def cpus(self) -> float:
        """Of a trial that has no GPU."""
        return self.cpus_per_trial or 1.0

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))

    @property
    def data_root(self) -> Path:
        return expanded(self.data or platformdirs.user_cache_path("shapestudy") / "data").absolute()

    @property
    def cluster(self) -> str | None:
        """The address to join, or None for a Ray of our own."""
        if self.address is None and "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
            return os.environ.get("RAY_ADDRESS", "auto")  # Started by `ray job submit`.
        return None if self.address == "local" else self.address


def _within(least: float, value: object, bound: float = math.inf) -> bool:
    return isinstance(value, int | float) and least <= value < bound
