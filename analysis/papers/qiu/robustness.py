"""Tables 5 and 7, the gate's weights, attacks, and Section 2.1."""

import statistics
from collections.abc import Iterator

import polars as pl

from analysis.charts.dots import Dot
from analysis.charts.heat import Patch, heat_map
from analysis.charts.theme import themed
from analysis.exhibits import Exhibit, Figure, Table, evidence, number
from analysis.papers.accuracies import TABLE_KEY, accuracy_figure, table_entry
from analysis.papers.qiu.methods import method_name
from analysis.papers.references import cited
from analysis.results import BySeed, Results
from study.spec.claims import Score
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
NORMALISED = "Each error is summed over severities, and divided by the same seed's plain AlexNet's."


def biased_training(results: Results) -> list[Exhibit]:
    named = {f"Cues: {cell.levels['cues']}": cell for cell in results.manifest.cells}
    dots = [
        Dot(name, f"Error, {axis} (%)", results.values(cell, f"corrupted/{kind}_error"))
        for name, cell in named.items()
        for kind, axis in [("clean", "clean"), ("mean", "all 15"), ("blurs", "blurs and elastic")]
    ]
    title = "Section 2.1. Training on originals together with their cues"
    return [accuracy_figure("cues", title, results, dots, width=540), _raw_errors(results, named)]


def methods(results: Results) -> list[Exhibit]:
    named = {method_name(cell.levels): cell for cell in results.manifest.cells}
    normalised = [
        Patch(name, _short(kind), _normalised(results, cell, kind))
        for name, cell in named.items()
        for kind in ("mean", *CORRUPTIONS)
        if cell.levels != REFERENCE
    ]
    title = "Table 5. Corruption error, by method"
    attacks = [
        Dot(name, axis, values)
        for name, cell in named.items()
        for axis, values in [
            ("Clean (%)", _accuracy(results.values(cell, "corrupted/clean_error"))),
            ("FGSM (%)", results.values(cell, "fgsm_accuracy")),
            ("PGD (%)", results.values(cell, "pgd_accuracy")),
        ]
    ]
    return [
        _heat("table5-heat", title, "Error against AlexNet's (%)", results, normalised, NORMALISED),
        _table_5(results, named, normalised),
        _raw_errors(results, named),
        _table_7(results),
        *_gate(results, named),
        accuracy_figure("attacks", "Test accuracy under attack", results, attacks, width=480),
    ]


def _table_5(results: Results, named: dict[str, Cell], normalised: list[Patch]) -> Table:
    rows, plain = [], _compute(results, next(iter(named.values())))
    for name in dict.fromkeys(patch.row for patch in normalised):
        cell, (mean, *each) = named[name], (patch for patch in normalised if patch.row == name)
        compute = _compute(results, cell)
        rows.append(
            {
                "Method": name,
                "mCE": table_entry(mean.values, cited(results, "qiu", "mCE", name)),
                "Raw error": table_entry(results.values(cell, "corrupted/mean_error"), None),
                "Clean error": table_entry(results.values(cell, "corrupted/clean_error"), None),
                "Compute": f"{compute / plain:.1f}" if compute and plain else "",
                **{patch.column: _mean(patch.values) for patch in each},
            }
        )
    notes = [results.origin, evidence(len(patch.values) for patch in normalised), TABLE_KEY]
    notes += [NORMALISED, "Compute counts images through the network, against the first row."]
    return Table("table5", "Table 5. Corruption error, by method", pl.DataFrame(rows), notes)


def _table_7(results: Results) -> Table:
    rows = []
    counts: list[int] = []
    for head in HEADS:
        papers = [cited(results, "qiu", "heads", kind, head) for kind in BLURS]
        errors = [results.by_seed(f"corrupted/{kind}_{head}_head_error", STAR) for kind in BLURS]
        rows.append([head, *map(table_entry, map(_accuracy, errors), papers)])
        counts += map(len, errors)
    frame = pl.DataFrame(rows, ["Head", "mean", *map(_short, BLURS[1:])], orient="row")
    title = "Table 7. Accuracy of each head of STAR on AugMix, under blurs and elastic warps"
    return Table("table7", title, frame, [results.origin, evidence(counts), TABLE_KEY])


def _gate(results: Results, named: dict[str, Cell]) -> Iterator[Figure]:
    patches = [
        Patch(f"{name}: {head}", _short(kind), results.values(cell, metric))
        for name, cell in named.items()
        for head in HEADS
        for kind in ("clean", *CORRUPTIONS)
        for metric in [f"corrupted/{kind}_{head}_head_weight"]
        if cell.levels["method"] == "STAR"
    ]
    if any(patch.values for patch in patches):
        yield _heat(
            "gate", "The weight that the gate gives each head", "Weight (%)", results, patches
        )


def _raw_errors(results: Results, named: dict[str, Cell]) -> Figure:
    patches = [
        Patch(name, _short(kind), results.values(cell, f"corrupted/{kind}_error"))
        for name, cell in named.items()
        for kind in ("clean", "mean", *CORRUPTIONS)
    ]
    return _heat(
        "errors", "Raw test error, averaged over severities", "Error (%)", results, patches
    )


def _heat(
    name: str, title: str, legend: str, results: Results, patches: list[Patch], note: str = ""
) -> Figure:
    seeds = evidence(len(patch.values) for patch in patches).replace(", with 95% t intervals", "")
    return Figure(name, themed(heat_map(patches, legend), title, results.origin, seeds, note))


def _normalised(results: Results, cell: Cell, kind: str) -> BySeed:
    errors = [f"corrupted/{own}_error" for own in CORRUPTIONS if kind in (own, "mean")]
    return results.score(Score(kind, cell.levels, averages=errors, relative_to=REFERENCE))


def _compute(results: Results, cell: Cell) -> float:
    trained = dict(results.records(cell, 0)).get(None)
    return sum(r.cost_units for r in (trained, *results.stage_records(cell, 0))) if trained else 0


def _accuracy(errors: BySeed) -> BySeed:
    return {seed: 1 - error for seed, error in errors.items()}


def _mean(values: BySeed) -> str:
    return number(statistics.fmean(values.values()), percent=True) if values else ""


def _short(kind: str) -> str:
    return kind.partition("_")[0]
