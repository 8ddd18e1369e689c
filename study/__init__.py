"""How to run and store a study. Importing this loads only the standard library."""

from study.claims import Claim, Score
from study.errors import Mistake
from study.grids import Grid, Levels, grid
from study.inputs import Cost, Data, Plannable, Prepared, PreparedData, Rehearsal, added
from study.search import EarlyStopping, Range, Search
from study.selection import Selection
from study.space import LeftOut, Space, Stage
from study.trial import Trial
from study.weights import load_weights

__all__ = [
    "Claim",
    "Cost",
    "Data",
    "EarlyStopping",
    "Grid",
    "LeftOut",
    "Levels",
    "Mistake",
    "Plannable",
    "Prepared",
    "PreparedData",
    "Range",
    "Rehearsal",
    "Score",
    "Search",
    "Selection",
    "Space",
    "Stage",
    "Trial",
    "added",
    "grid",
    "load_weights",
]
