"""Writing the report: one offline page, and each figure as files beside it."""

from collections import Counter
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

import jinja2
import vl_convert

from analysis.figures import figures_of
from analysis.figures.figure import Figure, Results
from study.store.files import Files
from study.store.heartbeat import read_heartbeat
from study.store.manifest import Manifest
from study.store.standing import standings
from study.store.table import StudyTable

FORMATS = ("svg", "png")
PNG_SCALE = 2


@dataclass(frozen=True)
class Section:
    results: Results
    figures: list[Figure]
    states: Counter[str]

    @property
    def folder(self) -> str:
        return f"{self.results.manifest.study}/{self.results.manifest.scale}"

    @property
    def complete(self) -> bool:
        return set(self.states) == {"done"}

    @property
    def standing(self) -> str:
        return ", ".join(f"{number:,} {state}" for state, number in self.states.most_common())


def make_section(files: Files, manifest: Manifest) -> Section:
    table, heartbeat = StudyTable(files, manifest), read_heartbeat(files, manifest)
    results = Results(manifest, table.load())
    trials = standings(manifest, table.catalog, heartbeat.running if heartbeat else [])
    return Section(results, figures_of(results), Counter(trial.state for trial in trials.values()))


def write_figures(section: Section, out: Path) -> list[Path]:
    folder, written = out / section.folder, []
    folder.mkdir(parents=True, exist_ok=True)
    for figure in section.figures:
        for suffix in FORMATS:
            written.append(folder / f"{figure.name}.{suffix}")
            figure.chart.save(written[-1], scale_factor=PNG_SCALE if suffix == "png" else 1)
    return written


def write_page(sections: list[Section], out: Path) -> Path:
    source = resources.files("analysis").joinpath("page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    vega = vl_convert.javascript_bundle(None)  # type: ignore[arg-type]
    page = template.render(sections=sections, formats=FORMATS, vega=vega)
    (out / "index.html").write_text(page, encoding="utf-8")
    return out / "index.html"
