"""From a results folder to the whole site."""

from collections.abc import Callable, Mapping
from typing import Any

from analysis.exhibits import Plot, Undrawn, attempt
from analysis.folder import Folder, ReportedVerdict
from analysis.provenance import standing
from analysis.scoreboard import terminal_items
from analysis.sections import Section, make_section
from analysis.site.curves import curves_of
from analysis.site.overview import claim_anchor, write_overview
from analysis.site.pages import ASSETS, PAGE, write_assets, write_page
from analysis.site.trials import trials_of
from analysis.writing.files import Writer, size_of
from analysis.writing.ledger import Ledger
from study.spec.wording import some
from study.store.manifest import Manifest

NO_KEY = ""
"""For pages with a fault, which may be gone the next time."""


def build_site(
    location: str, manifests: list[Manifest], whole: bool, keys: Mapping[str, str], ledger: Ledger
) -> list[list[str]]:
    """Returns what to print: a heading, a style and lines. If `whole`, no study was named."""
    folder = Folder(location, masked=True)
    studies = {f"{m.study}/{m.scale}/": folder.read(m) for m in manifests}
    summaries = {part: ledger.reuse(part, keys[part]) for part in studies}
    with Writer(ledger) as writer:
        write_assets(ledger)
        vega, begun = writer.draw(ledger.root / ASSETS / "vega", "", "js"), []
        for part in (part for part in studies if summaries[part] is None):
            section = make_section(studies[part], folder.find)
            begun.append((part, section, writer.start(section.exhibits, ledger.root / part)))
        verdicts = folder.judged(list(studies.values()), whole)
        for part, section, drawn in begun:
            summaries[part] = _write_study(section, drawn, folder, verdicts, ledger)
            ledger.finish(part, NO_KEY if section.undrawn else keys[part], summaries[part])
        figures = {part: summary["titles"] for part, summary in summaries.items()}
        sound = write_overview(verdicts, studies, figures, writer) and not vega.result()
    said = [item for summary in summaries.values() for item in summary["said"]]
    said += [["Report", "", PAGE], *terminal_items(verdicts, manifests)]
    sound = sound and not any(item[0] == "Not drawn" and item[2:] for item in said)
    ledger.finish("", keys[""] if sound else NO_KEY, said)
    ledger.compact()
    return said


def _write_study(
    section: Section,
    drawn: Callable[[], list[Undrawn]],
    folder: Folder,
    verdicts: list[ReportedVerdict],
    ledger: Ledger,
) -> dict[str, Any]:
    """Returns all that the overview and the terminal need of its exhibits."""
    results, manifest, out = section.results, section.results.manifest, ledger.root / section.folder
    curves = attempt("The curves", lambda: curves_of(results, out, ledger))
    trials = trials_of(results, folder, out, ledger)
    if isinstance(curves, Undrawn):
        section.undrawn.append(curves)
        curves = None
    section.drop(drawn())
    claims = [v for v in verdicts if (v.study, v.scale) == manifest.launched]
    write_page(
        "study.html",
        out,
        ledger,
        root="../../",
        section=section,
        manifest=manifest,
        standing=standing(results),
        claims=[(claim_anchor(verdict), verdict) for verdict in claims],
        size_of=lambda figure: size_of(out / f"{figure.name}.svg"),
        cells=[{f: str(level) for f, level in cell.levels.items()} for cell in manifest.cells],
        curves=curves,
        trials=trials,
    )
    figures = (found.name for found in section.findings if isinstance(found, Plot))
    said = [
        ["Study", "", manifest.title],
        ["Trials", "" if results.complete else "yellow", standing(results)],
        ["Note", "yellow", *manifest.caveats],
        [
            "Not drawn",
            "yellow",
            *(f"{names}: {reason}" for reason, names in section.faults.items()),
        ],
        ["Damaged", "yellow", some(list(results.catalog.damaged.values()), 3)],
        ["Figures", "", *(f"{section.folder}/{name}.png" for name in figures)],
    ]
    return {"titles": {found.name: found.title for found in section.findings}, "said": said}
