"""What one launch asks for, by command or by `study.run`."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from study.spec.claims import LOOKS
from study.spec.errors import Mistake, require, unknown
from study.spec.paths import expanded

DEFAULT_RESULTS = "results"
RESULTS_HELP = "The results folder, or an address such as s3://bucket."
LOGGERS = {"tensorboard": "tensorboardX", "mlflow": "mlflow", "wandb": "wandb"}
"""Each logger's name, and the module that it needs."""


def _option(default: Any, takes: str | None, help: str) -> Any:
    """A field that is also a flag, with what --help shows of it."""
    return field(default_factory=lambda: default, metadata={"metavar": takes, "help": help})


@dataclass(frozen=True, kw_only=True)
class Request:
    """A launch's options. The command's flags and the keywords of `study.run` are made of these."""

    scale: str | None = _option(
        None, "demo|laptop|paper", "Data and budget.  [default: demo, or the only one]"
    )
    results: str = _option(DEFAULT_RESULTS, "DIR", RESULTS_HELP)
    data: Path | None = _option(  # noqa: RUF009
        None, "DIR", "Where data sets lie.  [default: your cache folder]"
    )
    name: str | None = _option(None, "STUDY", "The study's name, if not the file's.")
    seeds: int | None = _option(None, "N", "Use seeds 0 to N-1.")
    budget: int | None = _option(None, "N", "A search's points in all.")
    only: Mapping[str, Any] = _option({}, "FACTOR=A,B", "Run only these levels now.")
    set: Mapping[str, Any] = _option(
        {}, "FIELD=VALUE", "Set a config field, or the space's argument."
    )
    stand_in: Sequence[str] = _option((), "DATA", "Use this in place of a set that you lack.")
    dry_run: bool = _option(False, None, "Print the plan alone.")
    retry_failed: bool = _option(False, None, "Run failed trials again.")
    rerun: bool = _option(False, None, "Redo every result.")
    keep_results: bool = _option(
        False, None, "Keep the stored results: the edit changes no number."
    )
    address: str | None = _option(None, "HOST:PORT", "Join this Ray cluster, or 'auto'.")
    cpus_per_trial: float | None = _option(
        None, "N", "Also its threads.  [default: 1, or more to feed a GPU]"
    )
    gpus_per_trial: float | None = _option(
        None, "F", "0.25 packs four on a card.  [default: GPUs if usable]"
    )
    replay: str | None = _option(None, "TRIAL", "Run one trial in this process and store nothing.")
    inline: bool = _option(False, None, "No Ray: one trial after another, in this process.")
    log: Sequence[str] = _option((), "|".join(LOGGERS), "Log levels and metrics there too.")
    trial_timeout: float | None = _option(None, "SECONDS", "A trial that runs longer fails.")
    until_decided: bool = _option(False, None, "Add seeds until each claim is decided.")
    max_seeds: int | None = _option(None, "N", "With it, no look beyond this many.")
    hours: float | None = _option(None, "H", "With it, start no trial after this long.")
    callbacks: Sequence[Any] = field(default_factory=tuple)

    def __post_init__(self) -> None:
        if self.rerun and self.keep_results:
            raise Mistake("--rerun redoes the results that --keep-results keeps. Leave one out.")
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
        """The CPUs of a trial that has no GPU."""
        return self.cpus_per_trial or 1.0

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus))

    @property
    def data_root(self) -> Path:
        import platformdirs  # `import study` loads this module, and only the standard library.

        return expanded(self.data or platformdirs.user_cache_path("shapestudy") / "data").absolute()

    @property
    def cluster(self) -> str | None:
        """The address to join, or None for a Ray of our own."""
        if self.address is None and "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
            return os.environ.get("RAY_ADDRESS", "auto")  # Started by `ray job submit`.
        return None if self.address == "local" else self.address


def _within(least: float, value: object, bound: float = math.inf) -> bool:
    return isinstance(value, int | float) and least <= value < bound


DEFAULTS = vars(Request())
