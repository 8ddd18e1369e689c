"""The functions of `study`. Each imports what it needs when it is called."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.spec.errors import require
from study.spec.space import Space

if TYPE_CHECKING:
    import polars as pl


def run(
    space: str | Path | Space,
    scale: str | None = None,
    results: str | Path = "results",
    inline: bool = False,
    log: str | Sequence[str] = (),
    callbacks: Sequence[Any] = (),
    *,
    data: str | Path | None = None,
    name: str | None = None,
    seeds: int | None = None,
    budget: int | None = None,
    only: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    stand_in: str | Sequence[str] = (),
    dry_run: bool = False,
    retry_failed: bool = False,
    rerun: bool = False,
    replay: str | None = None,
    address: str | None = None,
    cpus_per_trial: float | None = None,
    gpus_per_trial: float | None = None,
    trial_timeout: float | None = None,
    until_decided: bool = False,
    max_seeds: int | None = None,
    hours: float | None = None,
) -> "pl.DataFrame":
    """Launch a space, as `python -m study.launch` does, and return the study's table.

    Each keyword is the flag of that name. `callbacks` are Tune's. A failed trial is shown, and has
    no rows; a mistake in the call, the space or the data raises `Mistake`.
    """
    from study.cli.launching import carry_out
    from study.planning.request import Request
    from study.store.table import StudyTable

    for keyword, given in {"only": only, "set": set}.items():
        require(isinstance(given, Mapping | None), keyword, "a mapping by name", given)
    require(isinstance(callbacks, list | tuple), "callbacks", "a list", callbacks)
    request = Request(
        scale=scale,
        results=str(results),
        data=None if data is None else Path(data),
        name=name,
        seeds=seeds,
        budget=budget,
        only={factor: [levels] for factor, levels in (only or {}).items()},
        set=set or {},
        stand_in=[stand_in] if isinstance(stand_in, str) else stand_in,
        dry_run=dry_run,
        retry_failed=retry_failed,
        rerun=rerun,
        replay=replay,
        inline=inline,
        address=address,
        cpus_per_trial=cpus_per_trial,
        gpus_per_trial=gpus_per_trial,
        trial_timeout=trial_timeout,
        until_decided=until_decided,
        max_seeds=max_seeds,
        hours=hours,
        log=[log] if isinstance(log, str) else log,
        callbacks=callbacks,
    )
    (plan,), _ = carry_out([space], request, None)
    return StudyTable(plan.files, plan.manifest).load()


def load_weights(
    trial: str,
    results: str | Path = "results",
    *,
    study: str | None = None,
    scale: str | None = None,
) -> Any:
    """What the trial passed as `weights` at its selected epoch, on the CPU.

    Name the `study` if several share the trial and select different epochs of it.
    """
    from study.store.weights import read_kept

    return read_kept(trial, results, study, scale)[1]
