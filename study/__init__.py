"""How to run and store a study. Importing this loads only the standard library."""

from study.errors import Mistake
from study.grids import Grid, Levels, grid
from study.inputs import Cost, Data, Plannable, Prepared, PreparedData, Rehearsal, added
from study.selection import Selection
from study.space import Space, Stage
from study.trial import Trial
from study.weights import load_weights

__all__ = [
    "Cost",
    "Data",
    "Grid",
    "Levels",
    "Mistake",
    "Plannable",
    "Prepared",
    "PreparedData",
    "Rehearsal",
    "Selection",
    "Space",
    "Stage",
    "Trial",
    "added",
    "grid",
    "load_weights",
]
