"""The templates, and the files that all pages share."""

import json
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
import vl_convert
from markupsafe import Markup

from analysis.exhibits import Plot, drawable, legible
from analysis.writing.files import digest, formats_of, write_if_changed
from study.spec.wording import count

PAGE = "index.html"
ASSETS = "assets"


def write_page(template: str, folder: Path, **values: Any) -> None:
    page = legible(_environment().get_template(template).render(values))
    write_if_changed(folder / PAGE, page)


def write_assets(out: Path) -> None:
    for file in resources.files("analysis.site").iterdir():
        if file.name.endswith((".css", ".js")):
            write_if_changed(out / ASSETS / file.name, file.read_bytes())
    # Bundling takes a second, so the version is in the name.
    if not (out / ASSETS / _vega()).is_file():
        write_if_changed(out / ASSETS / _vega(), vl_convert.javascript_bundle(None))  # type: ignore[arg-type]


def as_json(value: Any) -> str:
    return json.dumps(drawable(value), separators=(",", ":"), default=str)


def _vega() -> str:
    return f"vega-{vl_convert.__version__}.js"  # type: ignore[attr-defined]


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("analysis.site", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.tests["figure"] = lambda exhibit: isinstance(exhibit, Plot)
    environment.filters |= {
        "quote": quote,
        "digest": digest,
        "count": count,
        # With no < in it, JSON cannot end the script element that holds it.
        "in_script": lambda text: Markup(text.replace("<", "\\u003c")),
        "json": as_json,
    }
    environment.globals |= {"formats_of": formats_of, "vega": _vega()}
    return environment
