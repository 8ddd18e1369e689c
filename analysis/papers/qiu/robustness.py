"""Tables 5 and 7, the gate's weights, attacks, and Section 2.1."""

from collections.abc import Iterator

from analysis.charts.dots import Dot
from analysis.charts.entries import Entry, table_of
from analysis.charts.heat import heat_evidence, heat_map
from analysis.charts.theme import themed
from analysis.exhibits import Figure, Table, number
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.qiu.methods import about_heads, method_name
from analysis.papers.references import cited
from analysis.results import Results
from study.spec.claims import Score
from study.stats.interval import BySeed
from study.store.manifest import Cell

CORRUPTIONS = (
    *("gaussian_noise", "shot_noise", "impulse_noise"),
    *("defocus_blur", "glass_blur", "motion_blur", "zoom_blur"),
    *("snow", "frost", "fog", "brightness"),
    *("contrast", "elastic_transform", "pixelate", "jpeg_compression"),
)
BLURS = ("blurs", "defocus_blur", "glass_blur", "motion_blur", "zoom_blur", "elastic_transform")
REFERENCE = {"method": "reference"}
STAR = {"method": "STAR", "base": "AugMix"}
HEADS = ("shape", "texture", "debiased")
TABLE_5 = "Table 5. Corruption error, by method"
NORMALISED = "Each error is summed over severities, and divided by the same seed's plain AlexNet's."


def added_cues(results: Results) -> Figure:
    dots = [
        Dot(name, f"Error, {axis} (%)", results.values(cell, f"corrupted/{kind}_error"))
        for name, cell in _named(results).items()
        for kind, axis in [("clean", "clean"), ("mean", "all 15"), ("blurs", "blurs and elastic")]
    ]
    title = "Section 2.1. Training on originals together with their cues"
    return accuracy_figure("added-cues", title, results, dots, width=540)


def attacks(results: Results) -> Figure:
    dots = [
        Dot(name, axis, values)
        for name, cell in _named(results).items()
        for axis, values in [
            ("Clean (%)", _accuracy(results.values(cell, "corrupted/clean_error"))),
            ("FGSM (%)", results.values(cell, "fgsm_accuracy")),
            ("PGD (%)", results.values(cell, "pgd_accuracy")),
        ]
    ]
    title = "Test accuracy under attack"
    return accuracy_figure("attacks", title, results, dots, note=about_heads(results), width=480)


def table_5_heat(results: Results) -> Figure:
    dots = [
        Dot(name, _short(kind), _normalised(results, cell, kind))
        for name, cell in _named(results).items()
        for kind in ("mean", *CORRUPTIONS)
        if cell.levels != REFERENCE
    ]
    return _heat("table5-heat", TABLE_5, "Error against AlexNet's (%)", results, dots, NORMALISED)


def table_5(results: Results) -> Table:
    rows, plain = [], _compute(results, results.manifest.cells[0])
    for name, cell in _named(results).items():
        if cell.levels == REFERENCE:
            continue
        compute = _compute(results, cell)
        rows.append(
            {
                "Method": name,
                "mCE": Entry(
                    _normalised(results, cell, "mean"), cited(results, "qiu", "mCE", name)
                ),
                "Raw error": Entry(results.values(cell, "corrupted/mean_error")),
                "Clean error": Entry(results.values(cell, "corrupted/clean_error")),
                "Compute": f"{compute / plain:.1f}" if compute and plain else "",
                **{_short(kind): _mean(_normalised(results, cell, kind)) for kind in CORRUPTIONS},
            }
        )
    note = "Compute counts images through the network, against the first row."
    return table_of("table5", TABLE_5, results, rows, NORMALISED, note, about_heads(results))


def table_7(results: Results) -> Table:
    def entry(head: str, kind: str) -> Entry:
        errors = results.score(Score(f"corrupted/{kind}_{head}_head_error", STAR))
        return Entry(_accuracy(errors), cited(results, "qiu", "heads", kind, head))

    headings = dict(zip(["mean", *map(_short, BLURS[1:])], BLURS, strict=True))
    rows = [
        {"Head": head} | {h: entry(head, kind) for h, kind in headings.items()} for head in HEADS
    ]
    title = "Table 7. Accuracy of each head of STAR on AugMix, under blurs and elastic warps"
    return table_of("table7", title, results, rows, about_heads(results))


def gate(results: Results) -> Iterator[Figure]:
    dots = [
        Dot(f"{name}: {head}", _short(kind), results.values(cell, metric))
        for name, cell in _named(results).items()
        for head in HEADS
        for kind in ("clean", *CORRUPTIONS)
        for metric in [f"corrupted/{kind}_{head}_head_weight"]
        if cell.levels["method"] == "STAR"
    ]
    if any(dot.values for dot in dots):
        yield _heat("gate", "The weight that the gate gives each head", "Weight (%)", results, dots)


def raw_errors(results: Results) -> Figure:
    dots = [
        Dot(name, _short(kind), results.values(cell, f"corrupted/{kind}_error"))
        for name, cell in _named(results).items()
        for kind in ("clean", "mean", *CORRUPTIONS)
    ]
    return _heat("errors", "Raw test error, averaged over severities", "Error (%)", results, dots)


def _named(results: Results) -> dict[str, Cell]:
    return {
        f"Cues: {cell.levels['cues']}" if "cues" in cell.levels else method_name(cell.levels): cell
        for cell in results.manifest.cells
    }


def _heat(
    name: str, title: str, legend: str, results: Results, dots: list[Dot], note: str = ""
) -> Figure:
    notes = (results.origin, heat_evidence(dots), note, about_heads(results))
    return Figure(name, themed(heat_map(dots, legend), title, *notes))


def _normalised(results: Results, cell: Cell, kind: str) -> BySeed:
    errors = [f"corrupted/{own}_error" for own in CORRUPTIONS if kind in (own, "mean")]
    return results.score(Score(kind, cell.levels, averages=errors, relative_to=REFERENCE))


def _compute(results: Results, cell: Cell) -> float:
    trained = results.records(cell, 0).get(None)
    return sum(r.cost_units for r in (trained, *results.stage_records(cell, 0))) if trained else 0


def _accuracy(errors: BySeed) -> BySeed:
    return {seed: 1 - error for seed, error in errors.items()}


def _mean(values: BySeed) -> str:
    if interval := Entry(values).interval:
        return number(interval.estimate, percent=True)
    return "undefined" if values else ""


def _short(kind: str) -> str:
    return kind.partition("_")[0]
