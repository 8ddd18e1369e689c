"""The functions of `study`. Each imports what it needs when it is called."""

from collections.abc import Mapping, Sequence
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.planning.request import DEFAULT_RESULTS, DEFAULTS, Request
from study.spec.errors import require, unknown
from study.spec.space import Space

if TYPE_CHECKING:
    import polars as pl


def run(
    space: str | Path | Space,
    scale: str | None = None,
    results: str | Path = DEFAULT_RESULTS,
    inline: bool = False,
    log: str | Sequence[str] = (),
    callbacks: Sequence[Any] = (),
    **options: Any,
) -> "pl.DataFrame":
    """Launch a space, as `python -m study.launch` does, and return the study's table.

    Each keyword is the flag of that name. `callbacks` are Tune's. A failed trial is shown, and has
    no rows; a mistake in the call, the space or the data raises `Mistake`.
    """
    from study.cli.launching import carry_out
    from study.store.table import StudyTable

    for keyword in options:
        if keyword not in DEFAULTS:
            raise unknown("keyword", keyword, DEFAULTS)
    options |= {"scale": scale, "results": str(results), "inline": inline, "log": log}
    given = {keyword: value for keyword, value in options.items() if value is not None}
    for keyword, value in given.items():
        if isinstance(DEFAULTS[keyword], Mapping):
            require(isinstance(value, Mapping), keyword, "a mapping by name", value)
        elif isinstance(DEFAULTS[keyword], tuple) and isinstance(value, str):
            given[keyword] = [value]
    if "data" in given:
        given["data"] = Path(given["data"])
    given["only"] = {factor: [levels] for factor, levels in given.get("only", {}).items()}
    require(isinstance(callbacks, list | tuple), "callbacks", "a list", callbacks)
    request = Request(**given, callbacks=callbacks)
    (plan,), _ = carry_out([space], request, None)
    return StudyTable(plan.files, plan.manifest).load()


# For help() and a notebook's completion.
*_spelled, _ = signature(run).parameters.values()
run.__signature__ = signature(run).replace(  # type: ignore[attr-defined]
    parameters=_spelled
    + [
        Parameter(keyword, Parameter.KEYWORD_ONLY, default=default)
        for keyword, default in DEFAULTS.items()
        if keyword not in signature(run).parameters
    ]
)


def load_weights(
    trial: str,
    results: str | Path = DEFAULT_RESULTS,
    *,
    study: str | None = None,
    scale: str | None = None,
) -> Any:
    """What the trial passed as `weights` at its selected epoch, on the CPU.

    Name the `study` if several share the trial and select different epochs of it.
    """
    from study.store.weights import read_kept

    return read_kept(trial, results, study, scale)[1]
