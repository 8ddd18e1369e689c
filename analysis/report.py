"""python -m analysis.report: what stored studies show, as an offline site and files beside it."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command
from study.spec.errors import Mistake

OTHERS_NAMED = 3


def main(
    studies: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY...]", help="Default: all.")
    ] = None,
    results: Results = DEFAULT_RESULTS,
    scale: Annotated[str | None, typer.Option(metavar="S", help="Default: each, apart.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: report/ in the results folder.")
    ] = None,
    watch: Annotated[
        bool, typer.Option("--watch", help="Serve the pages on loopback, and keep them current.")
    ] = False,
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="With it.  [default: the last, or a free one]",
            show_default=False,
        ),
    ] = 0,
) -> None:
    """Judge the claims, and draw the figures and tables of stored studies. Nothing is trained."""
    from analysis.site.updating import Site, report_folder
    from analysis.site.watching import keep_current, served
    from study.cli import output
    from study.store.layout import open_results
    from study.store.listing import find_manifests, named_studies

    files = open_results(results)
    named_studies([], [], scale)  # It refuses a scale that no launch could bring.
    try:
        find_manifests(files, studies or [], scale)
    except Mistake as mistake:
        if not watch:
            raise
        output.item("Waiting", str(mistake), style="yellow")
    with report_folder(files, out) as target:
        site = Site(str(results), studies or [], scale, target)
        _tell(site.told(), target)
        if watch:
            with served(target, port) as address:
                output.item("Watching", f"{address} (Ctrl-C ends it)")
                keep_current(site.update, output.problem)


def _tell(said: list[list[str]], target: Path) -> None:
    from analysis.writing.ledger import Ledger
    from study.cli import output

    if others := list(islice(Ledger(target).strangers(), OTHERS_NAMED + 1)):
        named = ", ".join(others[:OTHERS_NAMED]) + " and more" * (len(others) > OTHERS_NAMED)
        said = [*said, ["Note", "yellow", f"The report's folder also holds other files: {named}"]]
    for heading, style, *lines in said:
        if heading in ("Figures", "Report"):
            lines = [str(target / line) for line in lines]
        output.item(heading, *lines, style=style)


if __name__ == "__main__":
    run_command(main, "analysis.report")
