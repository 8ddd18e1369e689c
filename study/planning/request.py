"""What one launch command asks for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Request:
    scale: str
    results: str
    data: Path
    data_typed: Path | None = None
    name: str | None = None
    seeds: int | None = None
    budget: int | None = None
    only: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()
    dry_run: bool = False
    retry_failed: bool = False
    rerun: bool = False
    address: str | None = None
    cpus_per_trial: float = 1.0
    gpus_per_trial: float | None = None

    @property
    def threads(self) -> int:
        return max(1, int(self.cpus_per_trial))
