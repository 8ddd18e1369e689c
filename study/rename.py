"""python -m study.rename: give a stored study another name."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, GOES_ON, Results, run_command, tell


def main(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    results: Results = DEFAULT_RESULTS,
) -> None:
    """Rename a study at every scale. Its trials stay, and other studies that read it follow."""
    from study.store.housekeeping.renaming import rename_study
    from study.store.layout import open_results

    tell(rename_study(open_results(results), old, new))


if __name__ == "__main__":
    run_command(main, "study.rename", GOES_ON)
