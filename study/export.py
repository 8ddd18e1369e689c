"""python -m study.export: write studies to one file, for a colleague or an archive."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, Scale, run_command, tell


def main(
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...")],
    to: Annotated[str, typer.Option(metavar="FILE.zip")],
    weights: Annotated[bool, typer.Option("--weights", help="With the kept weights.")] = False,
    results: Results = DEFAULT_RESULTS,
    scale: Scale = None,
) -> None:
    """Write all that the studies' report needs to one file, without logs or your folders' names.

    study.merge reads it.
    """
    from study.spec.errors import require
    from study.spec.paths import expanded
    from study.store.housekeeping.exporting import export_studies
    from study.store.layout import open_results

    require("://" not in to, "--to", "a file on this machine", to)
    tell(export_studies(open_results(results), studies, scale, expanded(to), weights=weights))


if __name__ == "__main__":
    run_command(main, "study.export", "Stopped. Nothing was written.")
