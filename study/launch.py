"""python -m study.launch: run the trials of a space that have no result yet."""

import math
import os
from pathlib import Path
from typing import Annotated

import platformdirs
import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command
from study.planning.request import Request
from study.spec.errors import Mistake
from study.spec.paths import expanded


def main(
    spaces: Annotated[
        list[str],
        typer.Argument(metavar="SPACE...", help="A space file, or a bundled space's name."),
    ],
    scale: Annotated[
        str, typer.Option(metavar="demo|laptop|paper", help="Data and budget.")
    ] = "demo",
    results: Results = DEFAULT_RESULTS,
    data: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where data sets lie.  [default: your cache folder]"),
    ] = None,
    name: Annotated[
        str | None, typer.Option(metavar="STUDY", help="The study's name, if not the file's.")
    ] = None,
    seeds: Annotated[int | None, typer.Option(metavar="N", help="Use seeds 0 to N-1.")] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="A search's points in all.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="FACTOR=A,B", help="Run only these levels now.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="FIELD=VALUE", help="Set a config field, or the space's argument."
        ),
    ] = None,
    stand_ins: Annotated[
        list[str] | None,
        typer.Option(
            "--stand-in", metavar="DATA", help="Use this in place of a set that you lack."
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan alone.")] = False,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Run failed trials again.")
    ] = False,
    rerun: Annotated[
        bool,
        typer.Option("--rerun", help="Redo results made by other code; if there are none, all."),
    ] = False,
    address: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Join this Ray cluster, or 'auto'.")
    ] = None,
    cpus_per_trial: Annotated[float, typer.Option(metavar="N", help="Also its threads.")] = 1,
    gpus_per_trial: Annotated[
        float | None,
        typer.Option(metavar="F", help="0.25 packs four on a card.  [default: GPUs if usable]"),
    ] = None,
    replay: Annotated[
        str | None,
        typer.Option(metavar="TRIAL", help="Run one trial in this process and store nothing."),
    ] = None,
) -> None:
    """Run the trials of each space that have no result yet. The same command resumes."""
    if seeds is not None and seeds < 1:
        raise Mistake(f"--seeds must be 1 or more, not {seeds}.")
    if not 0.001 <= cpus_per_trial < math.inf:
        raise Mistake(f"--cpus-per-trial must be more than 0, not {cpus_per_trial:g}.")
    gpus = gpus_per_trial
    if gpus is not None and not (0.001 <= gpus < 1 or (gpus >= 0 and gpus.is_integer())):
        raise Mistake(f"--gpus-per-trial must be a fraction under 1 or whole, not {gpus:g}.")
    if address is None and "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        address = os.environ.get("RAY_ADDRESS", "auto")  # Started by `ray job submit`.
    request = Request(
        scale=scale,
        results=results,
        data=expanded(data or platformdirs.user_cache_path("shapestudy") / "data").absolute(),
        data_typed=data,
        name=name,
        seeds=seeds,
        budget=budget,
        only=tuple(only or ()),
        settings=tuple(settings or ()),
        stand_ins=tuple(stand_ins or ()),
        dry_run=dry_run,
        retry_failed=retry_failed,
        rerun=rerun,
        address=None if address == "local" else address,
        cpus_per_trial=cpus_per_trial,
        gpus_per_trial=gpus,
    )
    # Imported here, so that --help and a wrong flag answer at once.
    from study.running import launcher
    from study.running import replay as replaying

    if replay is None:
        raise typer.Exit(launcher.launch(spaces, request))
    raise typer.Exit(replaying.replay(spaces, replay, request))


if __name__ == "__main__":
    run_command(
        main, "study.launch", "Stopped. Finished trials are kept; the same command resumes."
    )
