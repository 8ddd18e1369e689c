"""python -m analysis.report: the figures of stored studies, as files and one offline page."""

from pathlib import Path
from typing import Annotated

import typer

from study.errors import Mistake
from study.terminal.command import DEFAULT_RESULTS, Results, run_command


def main(
    studies: Annotated[
        list[str] | None, typer.Argument(metavar="[STUDY...]", help="Default: all.")
    ] = None,
    results: Results = DEFAULT_RESULTS,
    scale: Annotated[str | None, typer.Option(metavar="S", help="Default: each, apart.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: report/ in the results folder.")
    ] = None,
) -> None:
    """Draw the figures of stored studies. Nothing is trained."""
    from analysis.page import make_section, write_figures, write_page
    from study.store.layout import open_results, reason
    from study.store.manifest import find_manifests
    from study.terminal import output

    files = open_results(results)
    sections = [make_section(files, found) for found in find_manifests(files, studies or [], scale)]
    out = (out or (files.folder or Path()) / "report").expanduser().absolute()
    try:
        for section in sections:
            manifest = section.results.manifest
            output.item("Study", f"{manifest.study}, at {manifest.scale} scale")
            output.item("Trials", section.standing, style="" if section.complete else "yellow")
            output.item("Figures", *map(str, write_figures(section, out)))
        output.item("Report", str(write_page(sections, out)))
    except OSError as error:
        raise Mistake(f"Cannot write the report to {out}: {reason(error)}. Give --out.") from None


if __name__ == "__main__":
    run_command(main, "analysis.report")
