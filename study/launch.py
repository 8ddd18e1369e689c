"""python -m study.launch: run the trials of a space that have no result yet."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command
from study.planning.request import Request
from study.spec.errors import Mistake


def main(
    spaces: Annotated[
        list[str],
        typer.Argument(metavar="SPACE...", help="A space file, or a bundled space's name."),
    ],
    scale: Annotated[
        str | None,
        typer.Option(
            metavar="demo|laptop|paper", help="Data and budget.  [default: demo, or the only one]"
        ),
    ] = None,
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
    cpus_per_trial: Annotated[
        float | None,
        typer.Option(metavar="N", help="Also its threads.  [default: 1, or more to feed a GPU]"),
    ] = None,
    gpus_per_trial: Annotated[
        float | None,
        typer.Option(metavar="F", help="0.25 packs four on a card.  [default: GPUs if usable]"),
    ] = None,
    replay: Annotated[
        str | None,
        typer.Option(metavar="TRIAL", help="Run one trial in this process and store nothing."),
    ] = None,
    inline: Annotated[
        bool, typer.Option("--inline", help="No Ray: one trial after another, in this process.")
    ] = False,
    log: Annotated[
        list[str] | None,
        typer.Option(metavar="tensorboard|mlflow|wandb", help="Log levels and metrics there too."),
    ] = None,
    trial_timeout: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="A trial that runs longer fails.")
    ] = None,
    until_decided: Annotated[
        bool, typer.Option("--until-decided", help="Add seeds until each claim is decided.")
    ] = False,
    max_seeds: Annotated[
        int | None, typer.Option(metavar="N", help="With it, no look beyond this many.")
    ] = None,
    hours: Annotated[
        float | None, typer.Option(metavar="H", help="With it, start no trial after this long.")
    ] = None,
) -> None:
    """Run the trials of each space that have no result yet. The same command resumes."""
    wanted: dict[str, list[str]] = {}
    for factor, levels in _assignments(only, "--only", "FACTOR=A,B"):
        wanted.setdefault(factor, []).append(levels)
    request = Request(
        scale=scale,
        results=results,
        data=data,
        name=name,
        seeds=seeds,
        budget=budget,
        only=wanted,
        set=dict(_assignments(settings, "--set", "FIELD=VALUE")),
        stand_in=stand_ins or (),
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
        log=log or (),
    )
    # Imported here, so that --help and a wrong flag answer at once.
    from study.cli.launching import carry_out

    raise typer.Exit(0 if carry_out(spaces, request, sys.argv[1:])[1] else 1)


def _assignments(texts: list[str] | None, flag: str, form: str) -> Iterator[tuple[str, str]]:
    for text in texts or ():
        name, equals, value = text.partition("=")
        if not equals:
            raise Mistake(f"{flag} takes {form}, not {text!r}.")
        yield name.strip(), value


if __name__ == "__main__":
    run_command(
        main, "study.launch", "Stopped. Finished trials are kept; the same command resumes."
    )
