"""The rows of an ablation, named by what each changes."""

from collections.abc import Mapping, Sequence

from study.spec.figures import worded
from study.store.manifest import Label

Levels = Mapping[str, Label]


def change_names(rows: Sequence[Levels], labels: Mapping[str, str]) -> list[str]:
    """Empty, unless each row differs from the first in one factor, and not all in the same."""
    if not rows or any(row.keys() != rows[0].keys() for row in rows):
        return []
    changes = [row.items() - rows[0].items() for row in rows[1:]]
    if {*map(len, changes)} != {1} or len({factor for ((factor, _),) in changes}) == 1:
        return []
    return [_first(rows[0], labels), *(_change(*change, labels) for (change,) in changes)]


def starting_point(levels: Levels, labels: Mapping[str, str]) -> str:
    """The first row's levels, but for those that "with" and "without" give away."""
    named = [_change(f, level, labels) for f, level in levels.items() if type(level) is not bool]
    return f"{_first(levels, labels)}: {', '.join(named)}." if named else ""


def _first(levels: Levels, labels: Mapping[str, str]) -> str:
    switches = {level for level in levels.values() if type(level) is bool}
    return labels.get("baseline", "Full model" if switches == {True} else "Baseline")


def _change(factor: str, level: Label, labels: Mapping[str, str]) -> str:
    name = labels.get(factor, factor)
    switched = f"{'with' if level else 'without'} {name}"
    return worded(labels, factor, level, switched if type(level) is bool else f"{name} = {{}}")
