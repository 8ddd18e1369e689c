"""The report as one offline page."""

import json
from importlib import resources
from pathlib import Path

import jinja2
import vl_convert

from analysis import scoreboard
from analysis.exhibits import Figure
from analysis.provenance import standing
from analysis.sections import Section
from analysis.statistics.verdicts import Verdict
from analysis.writing.files import TABLE_FORMATS, formats_of

ROWS_SHOWN = 500


def write_page(verdicts: list[Verdict], sections: list[Section], out: Path) -> Path:
    source = resources.files("analysis.writing").joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.tests["figure"] = lambda exhibit: isinstance(exhibit, Figure)
    page = environment.from_string(source).render(
        verdicts=verdicts,
        sections=sections,
        scoreboard=scoreboard,
        standing=standing,
        formats_of=formats_of,
        table_formats=TABLE_FORMATS,
        rows_shown=ROWS_SHOWN,
        as_json=json.dumps,
        vega=vl_convert.javascript_bundle(None),  # type: ignore[arg-type]
    )
    (out / "index.html").write_text(page, encoding="utf-8")
    return out / "index.html"
