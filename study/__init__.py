"""How to run and store a study. Importing this loads only the standard library."""

from study.api import load_weights, run
from study.spec.claims import Claim, Score
from study.spec.command import Command
from study.spec.errors import Mistake
from study.spec.figures import Figure, Paper, Pictures
from study.spec.folds import picture_mean
from study.spec.grids import Grid, Levels, ablation, fraction, grid
from study.spec.plannable import (
    Cost,
    Data,
    Overlap,
    Plannable,
    Prepared,
    PreparedData,
    Rehearsal,
    Scored,
    added,
)
from study.spec.search import EarlyStopping, Range, Search
from study.spec.selection import Selection
from study.spec.space import LeftOut, Space, Stage
from study.spec.trial import Trial

__all__ = [
    "Claim",
    "Command",
    "Cost",
    "Data",
    "EarlyStopping",
    "Figure",
    "Grid",
    "LeftOut",
    "Levels",
    "Mistake",
    "Overlap",
    "Paper",
    "Pictures",
    "Plannable",
    "Prepared",
    "PreparedData",
    "Range",
    "Rehearsal",
    "Score",
    "Scored",
    "Search",
    "Selection",
    "Space",
    "Stage",
    "Trial",
    "ablation",
    "added",
    "fraction",
    "grid",
    "load_weights",
    "picture_mean",
    "run",
]
