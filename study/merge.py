"""python -m study.merge: add an export's studies, or another folder's, to the results."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, GOES_ON, Results, run_command, tell


def main(
    source: Annotated[str, typer.Argument(metavar="FILE.zip|DIR")],
    results: Results = DEFAULT_RESULTS,
) -> None:
    """Add the studies of an export, or of another results folder. None of their code is run."""
    from study.store.housekeeping.merging import merge_studies
    from study.store.layout import open_results

    tell(merge_studies(source, open_results(results)))


if __name__ == "__main__":
    run_command(main, "study.merge", GOES_ON)
