"""The figures that a space names as text, such as "hosseini/figure7"."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from string import Formatter
from typing import Any

from analysis.charts.classes import class_figure
from analysis.charts.declared import Mark, exhibit_of, splits
from analysis.charts.shape_tests import categories, observers, suppression
from analysis.exhibits import Exhibit
from analysis.papers import PaperFile, bundled_papers
from analysis.results import Results
from study.spec.claims import Score
from study.spec.errors import unknown
from study.spec.figures import Figure, Pictures, worded
from study.stats.interval import BySeed, mean

OF_ATTACHMENTS: dict[str, Callable[[str, Results], Sequence[Exhibit]]] = {
    "qiu/figure1": class_figure,
    "geirhos/shape-bias": categories.by_category,
    "geirhos/shape-bias-table": categories.table,
    "geirhos/observers": observers.among_others,
    "geirhos/differences": observers.differences,
    "geirhos/wrong": observers.wrong_answers,
    "geirhos/suppression": suppression.curves,
}
"""These show no scores. All others are declared in their paper's file."""


def bundled_exhibits(name: str, drawing: str, results: Results) -> Sequence[Exhibit]:
    papers, (key, _, stored) = bundled_papers(), drawing.partition("/")
    declared = [f"{key}/{figure}" for key in papers for figure in papers[key].figures]
    if drawing not in (*declared, *OF_ATTACHMENTS):
        raise unknown("drawing", drawing, [*declared, *OF_ATTACHMENTS])
    if not results.metrics:
        return []
    if drawing in OF_ATTACHMENTS:
        return OF_ATTACHMENTS[drawing](name, results)
    paper = papers[key]
    return [
        exhibit
        for part in (stored, *paper.figures[stored].get("brings", ()))
        for exhibit in _declared(part.replace(stored, name, 1), paper.figures[part], paper, results)
    ]


def _declared(
    name: str, table: dict[str, Any], paper: PaperFile, results: Results
) -> list[Exhibit]:
    by = table.get("by", list(results.manifest.factors))
    found = (
        mark
        for series in table.get("series", ())
        for mark in _marks(_merged(table.get("each", {}), series), by, paper, results)
        if mark.values or not table.get("only_run")
    )
    order: dict[str, list[Any]] = {**paper.lists, **results.manifest.factors}
    places = {f: {level: place for place, level in enumerate(order.get(f, ()))} for f in by}
    marks = list({(mark.series, *mark.levels.items()): mark for mark in found}.values())
    if "series" in table and not marks:
        return []
    sheets = (_merged(table.get("each_sheet", {}), sheet) for sheet in table.get("pictures", ()))
    figure = Figure(
        scores={mark.series: Score(mark.score.metric) for mark in marks},
        by=by,
        percent=any(mark.percent for mark in marks),
        pictures=[Pictures(**sheet) for sheet in sheets],
        labels=paper.labels,
        **{key: table[key] for key in ("title", "kind", "axis", "log", "note") if key in table},
    )
    marks.sort(key=lambda mark: [places[f].get(mark.levels.get(f), -1) for f in by])
    return exhibit_of(name, figure, marks, results)


def _merged(shared: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    return shared | given | {"levels": shared.get("levels", {}) | given.get("levels", {})}


def _marks(
    series: dict[str, Any], by: list[str], paper: PaperFile, results: Results
) -> Iterator[Mark]:
    """For each item of each list that the series names, and each level of `by` and of its name."""
    named, averaged = _fields(series["name"] + series["metric"]), series.get("averages", "")
    lists = {name: paper.lists[name] for name in named if name in paper.lists}
    averages = [_filled(averaged, {f: item}) for f in _fields(averaged) for item in paper.lists[f]]
    factors = [factor for factor in results.manifest.factors if factor in (*by, *named)]
    for items in product(*lists.values()):
        chosen = dict(zip(lists, items, strict=True))
        wanted = _filled(series["levels"], chosen)
        # A score that gives its whole row keeps the paper's mark at a scale that lacks the cell.
        whole = bool(by) and all(isinstance(wanted.get(factor), int) for factor in by)
        for levels in splits(results, wanted, factors) or ([wanted] if whole else []):
            row = {name: level for name, level in (chosen | levels).items() if level is not None}
            metric = _filled(series["metric"], row)
            score = Score(
                metric,
                wanted | levels,
                paper=_cited(series.get("paper", ""), row | {"metric": metric}, paper, results),
                averages=averages,
                relative_to=_filled(series.get("relative_to"), row),
            )
            values = _compute(score, results) if metric == "compute" else results.score(score)
            if series.get("complement"):
                values = {seed: 1 - value for seed, value in values.items()}
            name, shown = _filled(series["name"], row), {f: row[f] for f in by if f in row}
            yield Mark(name, shown, score, results, values, series.get("percent", True))


def _fields(template: str) -> list[str]:
    return [name for _, name, *_ in Formatter().parse(template) if name]


def _filled(template: Any, names: Mapping[str, Any]) -> Any:
    if isinstance(template, dict):
        return {key: _filled(value, names) for key, value in template.items()}
    if isinstance(template, list):
        return [_filled(value, names) for value in template]
    return template.format_map(names) if isinstance(template, str) else template


def _cited(path: str, row: dict[str, Any], paper: PaperFile, results: Results) -> float | None:
    """The paper's value. A space's `references` take the place of those in the paper's file."""
    keys = {name: worded(paper.keys, name, level, "{}") for name, level in row.items()}
    found: Any = results.manifest.references or paper.values
    for key in path.format_map(defaultdict(str, keys)).split("/"):
        found = found.get(key) if isinstance(found, Mapping) else None
    return found if isinstance(found, int | float) else None


def _compute(score: Score, results: Results) -> BySeed:
    """The images that went through the network, against those of the study's first cell."""
    first, cell = (
        {
            seed: sum(record.cost_units for record in (trained, *results.stage_records(cell, seed)))
            for seed in cell.seeds
            if (trained := results.records(cell, seed).get(None))
        }
        for cell in (results.manifest.cells[0], results.cells(score.levels)[0])
    )
    unit = mean(first.values()) if first else 0
    return {seed: cost / unit for seed, cost in cell.items() if unit}
