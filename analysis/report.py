"""python -m analysis.report: what stored studies show, as an offline site and files beside it."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command

if TYPE_CHECKING:
    from analysis.folder import ReportedVerdict
    from analysis.sections import Section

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
    watch: Annotated[
        bool, typer.Option("--watch", help="Serve the pages on loopback, and keep them current.")
    ] = False,
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            min=0,
            max=65535,
            help="With it.  [default: a free one]",
            show_default=False,
        ),
    ] = 0,
) -> None:
    """Judge the claims, and draw the figures and tables of stored studies. Nothing is trained."""
    from analysis.site.building import Site
    from analysis.site.watching import keep_current, served, state
    from analysis.writing.files import report_folder
    from study.cli import output
    from study.store.layout import open_results
    from study.store.listing import find_manifests

    files = open_results(results)
    find_manifests(files, studies or [], scale)  # A wrong name leaves no folder behind.
    with report_folder(files, out) as target:
        site, seen = Site(str(results), studies or [], scale, target, watch), watch and state(files)
        _tell(*site.build(), target)
        if watch:
            with served(target, port) as address:
                output.item("Watching", f"{address} (Ctrl-C ends it)")
                keep_current(site, files, seen, output.problem)


def _tell(sections: "list[Section]", verdicts: "list[ReportedVerdict]", target: Path) -> None:
    from analysis.exhibits import Plot
    from analysis.provenance import standing
    from analysis.scoreboard import in_words, tally
    from analysis.site.pages import PAGE
    from study.cli import output
    from study.spec.wording import some

    for section in sections:
        stored = section.results
        figures = [found.name for found in section.findings if isinstance(found, Plot)]
        undrawn = (f"{fault.name}: {fault.reason}" for fault in section.undrawn)
        output.item("Study", stored.manifest.title)
        output.item("Trials", standing(stored), style="" if section.complete else "yellow")
        output.item("Note", *stored.manifest.caveats, style="yellow")
        output.item("Not drawn", *undrawn, style="yellow")
        if damaged := stored.catalog.damaged:
            output.item("Damaged", some(list(damaged.values()), 3), style="yellow")
        output.item("Figures", *(f"{target / section.folder / name}.png" for name in figures))
    output.item("Report", str(target / PAGE))
    for scale, group in groupby(verdicts, lambda verdict: verdict.scale):
        judged = list(group)
        shown = judged if len(judged) <= CLAIMS_SHOWN else []
        lines = (line for verdict in shown for line in in_words(verdict))
        at = "" if all(s.results.manifest.only_scale for s in sections) else f"at {scale} scale: "
        output.item("Claims", f"{at}{tally(judged)}", *lines)


if __name__ == "__main__":
    run_command(main, "analysis.report")
