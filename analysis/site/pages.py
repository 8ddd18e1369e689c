"""The templates, and the files that all pages share."""

import json
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import quote

import jinja2
from markupsafe import Markup

from analysis.exhibits import Plot, drawable, legible
from analysis.writing.files import formats_of
from analysis.writing.ledger import Ledger, digest
from study.spec.wording import count

PAGE = "index.html"
ASSETS = "assets"


def write_page(template: str, folder: Path, ledger: Ledger, **values: Any) -> None:
    ledger.write(folder / PAGE, legible(_environment().get_template(template).render(values)))


def write_assets(ledger: Ledger) -> None:
    for file in resources.files("analysis.site").iterdir():
        if file.name.endswith((".css", ".js")):
            ledger.write(ledger.root / ASSETS / file.name, file.read_bytes())


def as_json(value: Any) -> str:
    return json.dumps(drawable(value), separators=(",", ":"), default=str)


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
    environment.globals["formats_of"] = formats_of
    return environment
