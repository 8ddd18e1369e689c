"""python -m analysis.effects: what each factor, and each pair of factors, does to a metric."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from study.cli.command import DEFAULT_RESULTS, Results, run_command


def main(
    study: Annotated[str, typer.Argument(metavar="STUDY|FILE")],
    metric: Annotated[str, typer.Option(metavar="NAME", help="Read at the selected epoch.")],
    results: Results = DEFAULT_RESULTS,
    scale: Annotated[
        str | None, typer.Option(metavar="S", help="Needed if the study has several.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print a list of objects. Draws only with --out.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: report/ in the results folder.")
    ] = None,
    factors: Annotated[
        str | None, typer.Option(metavar="A,B", help="A file's columns that are factors.")
    ] = None,
    seed_column: Annotated[str, typer.Option(metavar="NAME", help="Of a file.")] = "seed",
    decimal: Annotated[
        str | None, typer.Option(metavar="MARK", help="A file's decimal mark, if it is in doubt.")
    ] = None,
    epoch: Annotated[
        str | None, typer.Option(metavar="N|last", help="Where to read a file's runs.")
    ] = None,
) -> None:
    """Main effects and two-way interactions, paired by seed, as a table and as plots."""
    from analysis.exhibits import Plot, Table, drawable
    from analysis.folder import Folder
    from analysis.runs import file_effects, is_a_study
    from analysis.statistics.study_effects import study_effects

    stored = None
    if is_a_study(study, factors, epoch):
        stored = Folder(results).study(study, scale, "--scale.").confirmed
        effects, origin = study_effects(stored, metric), stored.origin
        within = Path(study, stored.manifest.scale)
    else:
        effects, origin = file_effects(study, metric, factors, seed_column, decimal, epoch)
        within = Path(Path(study).name)
    if as_json:
        print(json.dumps(drawable(effects.frame.to_dicts()), indent=1))
        print(origin, *effects.notes, sep="\n", file=sys.stderr)
        if out is None:
            return

    from analysis.charts.effects import METHOD, effect_exhibits
    from analysis.site.updating import report_folder
    from analysis.writing.files import write_exhibits
    from study.cli import output
    from study.store.files import Files

    if not as_json:
        output.say(f"Effects on {metric} in {study}. {origin}\n")
        output.table(effects.frame.columns, Table("", "", effects.frame).texts)
        output.say(f"{METHOD}\n", style="dim")
        output.item("Note", *effects.notes, style="yellow")
    if stored:  # Its files lie among the report's, which name no folder.
        stored = Folder(results, masked=True).study(study, scale).confirmed
        effects, origin = study_effects(stored, metric), stored.origin
    exhibits = effect_exhibits(effects, metric, origin, stored)
    with report_folder(Files(results), out) as target:
        folder = target / within
        undrawn = {f.name: f.reason for f in write_exhibits(exhibits, folder, target)}
    for name, why in undrawn.items():
        print(f"{name} could not be drawn. {why}", file=sys.stderr)
    if not as_json:
        figures = (found.name for found in exhibits if isinstance(found, Plot))
        output.item("Figures", *(f"{folder / name}.png" for name in figures if name not in undrawn))


if __name__ == "__main__":
    run_command(main, "analysis.effects")
