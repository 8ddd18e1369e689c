"""A space's claims and figures in the table's own terms."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from study.claims.mixes import unlike_factors
from study.claims.wording import REASONS
from study.design.levels import Layout, find_level, label_of
from study.spec.claims import Claim, Score
from study.spec.errors import Mistake, unknown
from study.spec.figures import Drawn, Figure, Pictures
from study.store.manifest import Label, cell_name, has_levels


def labelled_claims(claims: Iterable[Claim], layout: Layout, study: str) -> list[Claim]:
    """Each distinct claim, with levels as the table names them and checked against the grid."""
    declared: dict[str, Claim] = {}
    for claim in claims:
        if declared.setdefault(claim.id, claim) != claim:
            raise Mistake(f"Two different claims have the id {claim.id!r}.")
    for name, claim in declared.items():
        with _about(f"The claim {name}"):
            declared[name] = claim.with_scores(partial(_labelled_score, layout=layout, study=study))
            _require_like_sides(declared[name], layout)
    return list(declared.values())


def _require_like_sides(claim: Claim, layout: Layout) -> None:
    """Another study's cells are compared when the claim is judged."""

    def cells(score: Score) -> list[dict[str, Label]]:
        return [c for _, c in layout.rows if score.study is None and has_levels(c, score.levels)]

    if unlike := [factor for contrast in claim.rule for factor in unlike_factors(contrast, cells)]:
        raise Mistake(REASONS["unlike_sides"].format(factor=unlike[0]))


def labelled_figures(figures: Mapping[str, Drawn], layout: Layout, study: str) -> dict[str, Drawn]:
    labelled = dict(figures)
    for name, figure in figures.items():
        with _about(f"The figure {name}"):
            if isinstance(figure, Figure):
                labelled[name] = _labelled_figure(figure, layout, study)
            elif isinstance(figure, Pictures):
                labelled[name] = replace(figure, levels=_labels(figure.levels, layout))
    return labelled


@contextmanager
def _about(subject: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Mistake(f"{subject}: {mistake}") from None


def _labelled_figure(figure: Figure, layout: Layout, study: str) -> Figure:
    figure = figure.with_scores(partial(_labelled_score, layout=layout, study=study))
    foreign = [factor for factor in figure.by if factor not in (*layout.factors, *figure.parts)]
    if foreign and all(score.study is None for _, score in figure.series):
        raise unknown("factor", foreign[0], layout.factors)
    pictures = [replace(sheet, levels=_labels(sheet.levels, layout)) for sheet in figure.pictures]
    against = figure.against and _labels(figure.against, layout)
    return replace(figure, pictures=pictures, against=against)


def _labelled_score(score: Score, layout: Layout, study: str) -> Score:
    """Another study's levels cannot be checked until the report."""
    checked = layout if score.study in (None, study) else None
    return replace(
        score,
        levels=_labels(score.levels, checked),
        relative_to=score.relative_to and _labels(score.relative_to, checked),
        study=None if checked else score.study,
    )


def _labels(levels: Mapping[str, Any], layout: Layout | None) -> dict[str, Any]:
    def one(factor: str, level: Any) -> Label:
        return _declared(factor, label_of(level), layout) if layout else label_of(level)

    labels: dict[str, Any] = {
        factor: [one(factor, item) for item in level] if type(level) is list else one(factor, level)
        for factor, level in levels.items()
    }
    if layout and not any(has_levels(cell, labels) for _, cell in layout.rows):
        raise Mistake(f"No cell has {cell_name(labels)}.")
    return labels


def _declared(factor: str, label: Label, layout: Layout) -> Label:
    if factor not in layout.factors:
        raise unknown("factor", factor, layout.factors)
    for level in [*layout.factors[factor], None]:
        if level in (label, str(label)):
            return level
    if isinstance(label, float):
        return find_level(factor, str(label), layout.factors[factor])
    raise unknown(f"level of {factor}", label, layout.factors[factor])
