"""python -m study.status: how far each study has come, from any shell."""

from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command


def main(
    study: Annotated[str | None, typer.Argument(metavar="[STUDY]", help="Default: all.")] = None,
    results: Results = DEFAULT_RESULTS,
) -> None:
    """Show how the trials stand, the running ones' numbers, the time left and the disk used."""
    from study.cli import output
    from study.cli.status import show_status
    from study.store.layout import open_results
    from study.store.listing import find_manifests, list_studies

    files = open_results(results)
    if study is None and not list_studies(files):
        output.say(f"There are no studies in {files.location}.")
        show_status(files, [], results)
    else:
        show_status(files, find_manifests(files, [study] if study else []), results)


if __name__ == "__main__":
    run_command(main, "study.status")
