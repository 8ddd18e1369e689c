"""python -m analysis.report: what stored studies show, as one offline page and files beside it."""

from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command

CLAIMS_SHOWN = 6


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
    """Judge the claims, and draw the figures and tables of stored studies. Nothing is trained."""
    from analysis.exhibits import Figure
    from analysis.folder import Folder
    from analysis.provenance import standing
    from analysis.scoreboard import claims_table, contrasts_table, in_words, seeds_table, tally
    from analysis.sections import make_section
    from analysis.writing.files import report_folder, write_exhibits
    from analysis.writing.page import write_page
    from study.cli import output
    from study.spec.wording import some

    folder, sections = Folder(results), []
    verdicts = folder.verdicts(studies or [], scale)
    with report_folder(folder.files, out) as target:
        for stored in folder.studies(studies or [], scale):
            sections.append(
                section := make_section(stored, partial(folder.find, scale=stored.manifest.scale))
            )
            write_exhibits(section.exhibits, target / section.folder)
            figures = [found.name for found in section.findings if isinstance(found, Figure)]
            output.item("Study", f"{stored.manifest.study}, at {stored.manifest.scale} scale")
            output.item("Trials", standing(stored), style="" if section.complete else "yellow")
            output.item("Note", *stored.manifest.caveats, style="yellow")
            output.item(
                "Not drawn",
                *(f"{own.name}: {own.reason}" for own in section.undrawn),
                style="yellow",
            )
            if damaged := stored.catalog.damaged:
                output.item("Damaged", some(list(damaged.values()), 3), style="yellow")
            output.item("Figures", *(f"{target / section.folder / name}.png" for name in figures))
        write_exhibits(
            [make(verdicts) for make in (claims_table, contrasts_table, seeds_table)], target
        )
        output.item("Report", str(write_page(verdicts, sections, target)))
        for at_scale, group in groupby(verdicts, lambda verdict: verdict.scale):
            own = list(group)
            each = [text for verdict in own for text in in_words(verdict)]
            shown = each if len(own) <= CLAIMS_SHOWN else []
            output.item("Claims", f"at {at_scale} scale: {tally(own)}", *shown)


if __name__ == "__main__":
    run_command(main, "analysis.report")
