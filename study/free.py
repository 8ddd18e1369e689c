"""python -m study.free: delete a study's kept weights. Its numbers stay."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, Scale, run_command, tell


def main(
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...")],
    results: Results = DEFAULT_RESULTS,
    scale: Scale = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say how much.")] = False,
) -> None:
    """Delete the kept weights of the studies' trials, except those that other studies share.

    A later stage or evaluation that needs them trains the trial again.
    """
    from study.store.layout import open_results
    from study.store.weights import free_weights

    tell(free_weights(open_results(results), studies, scale, dry_run=dry_run))


if __name__ == "__main__":
    run_command(main, "study.free")
