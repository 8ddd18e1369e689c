"""From a results folder to the whole site."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from analysis.exhibits import Undrawn, attempt
from analysis.folder import Folder, ReportedVerdict
from analysis.provenance import standing
from analysis.results import Results
from analysis.sections import Section, make_section
from analysis.site.curves import curves_of
from analysis.site.overview import claim_anchor, write_overview
from analysis.site.pages import write_assets, write_page
from analysis.site.trials import trials_of
from analysis.writing.files import size_of, write_exhibits


@dataclass
class Site:
    """It keeps each study's section, so that a second build passes over those that stand still."""

    results: str
    studies: list[str]
    scale: str | None
    out: Path
    live: bool = False
    _built: dict[str, tuple[Any, Section]] = field(default_factory=dict)

    def build(self) -> tuple[list[Section], list[ReportedVerdict]]:
        folder = Folder(self.results)
        verdicts = folder.verdicts(self.studies, self.scale)
        every = folder.studies(self.studies, self.scale)
        write_assets(self.out)
        sections = [self._study(results, folder, every, verdicts) for results in every]
        write_overview(verdicts, sections, self.out, self.live)
        return sections, verdicts

    def _study(
        self,
        results: Results,
        folder: Folder,
        every: list[Results],
        verdicts: list[ReportedVerdict],
    ) -> Section:
        manifest = results.manifest
        find = partial(folder.find, scale=manifest.scale)
        claims = [v for v in verdicts if (v.study, v.scale) == (manifest.study, manifest.scale)]
        others = [(other.manifest.study, other.manifest.scale) for other in every]
        figures = manifest.declared_figures.values()
        drawn = [
            find(score.study) for figure in figures for _, score in figure.series if score.study
        ]
        basis = [
            others,
            [verdict.word for verdict in claims],
            *map(_stamp, filter(None, [results, *drawn])),
        ]
        before, section = self._built.get(manifest.folder, (None, None))
        if section and before == basis and "running" not in standing(results):
            return section
        section = make_section(results, find)
        out = self.out / section.folder
        section.drop(write_exhibits(section.exhibits, out))
        curves = attempt("The curves", lambda: curves_of(results, out))
        if isinstance(curves, Undrawn):
            section.undrawn.append(curves)
            curves = None
        write_page(
            "study.html",
            out,
            root="../../",
            live=self.live,
            section=section,
            manifest=manifest,
            standing=standing(results),
            others=others,
            claims=[(claim_anchor(verdict), verdict) for verdict in claims],
            size_of=lambda figure: size_of(out / f"{figure.name}.svg"),
            cells=[{f: str(level) for f, level in cell.levels.items()} for cell in manifest.cells],
            curves=curves,
            trials=trials_of(results, folder, out),
        )
        self._built[manifest.folder] = basis, section
        return section


def _stamp(results: Results) -> Any:
    return results.manifest, results.standings, len(results.table)
