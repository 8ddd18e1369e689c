"""python -m study.delete: remove studies, with the trials that no other study lists."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, GOES_ON, Results, Scale, run_command, tell


def main(
    studies: Annotated[list[str] | None, typer.Argument(metavar="[STUDY]...")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what it frees.")] = False,
    stranded: Annotated[
        bool, typer.Option("--stranded", help="Also the files that no study lists.")
    ] = False,
    results: Results = DEFAULT_RESULTS,
    scale: Scale = None,
) -> None:
    """Delete the studies' numbers, weights and logs for good, but for what other studies share."""
    from study.spec.errors import Mistake
    from study.store.housekeeping.deleting import delete_studies
    from study.store.layout import open_results

    if not studies and (scale or not stranded):
        raise Mistake("Name the studies to delete, or give --stranded with no --scale.")
    files = open_results(results)
    tell(delete_studies(files, studies or [], scale, stranded=stranded, dry_run=dry_run))


if __name__ == "__main__":
    run_command(main, "study.delete", GOES_ON)
