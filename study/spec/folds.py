"""Numbers that know how much they owe to the luck of the test pictures.

Every picture belongs to one of a few fixed folds. A score that carries its value without each
fold can go through any arithmetic, and the result still has an interval over the pictures.
"""

import operator
from collections.abc import Callable
from functools import cache
from typing import Any

FOLDS = 20
# Pictures this far apart share a fold. Stored folds are only comparable while it stays as it is.
PERIOD = FOLDS * 4096


def _operation(function: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    """A plain number counts as a constant."""

    def method(self: "Folded", other: Any) -> Any:
        if isinstance(other, Folded):
            return combined(function, self, other)
        if not isinstance(other, int | float):
            return NotImplemented
        return combined(lambda x: function(other, x) if reflected else function(x, other), self)

    return method


class Folded(float):
    """A score, with an array of its values `without` each fold of its pictures."""

    without: Any
    seedless: bool
    """Whether it is of a model that has no seeds, so that one run is all there is to know."""
    drawn_from: str
    """For a shape test, its stimuli. The array then has a value for each resample of those."""

    def __new__(
        cls, value: float, without: Any = None, seedless: bool = False, drawn_from: str = ""
    ) -> "Folded":
        self = super().__new__(cls, value)
        self.without, self.seedless, self.drawn_from = without, seedless, drawn_from
        return self

    __add__ = __radd__ = _operation(operator.add)
    __mul__ = __rmul__ = _operation(operator.mul)
    __sub__, __rsub__ = _operation(operator.sub), _operation(operator.sub, reflected=True)
    __truediv__ = _operation(operator.truediv)
    __rtruediv__ = _operation(operator.truediv, reflected=True)

    def __neg__(self) -> float:
        return -1 * self


def combined(function: Callable[..., Any], *scores: float) -> float:
    """`function` of the scores. If all have folds, it is called on their arrays too."""
    return with_folds(function(*map(float, scores)), function, *scores)


def with_folds(value: float, function: Callable[..., Any], *scores: float) -> float:
    """As `combined`, where the value itself has been worked out with more care."""
    folded = [score for score in scores if isinstance(score, Folded)]
    if len(folded) < len(scores) or len({score.drawn_from for score in folded}) != 1:
        return value
    import numpy as np

    with np.errstate(all="ignore"):
        without = function(*(score.without for score in folded))
    seedless = all(score.seedless for score in folded)
    return Folded(value, without, seedless, folded[0].drawn_from)


def picture_mean(values: Any, pictures: Any = None) -> Folded:
    """The mean of one number for each test picture. Reported, it gets an interval over them too.

    `pictures` are their places in the test set, if these are not all of it, in its order.
    """
    import numpy as np

    values = np.asarray(values.detach().cpu().double() if hasattr(values, "cpu") else values, float)
    folds = folds_of(np.arange(values.size) if pictures is None else pictures)
    if values.ndim != 1 or values.shape != folds.shape:
        raise ValueError(
            f"picture_mean needs one number for each of {len(folds)} pictures, not an array "
            f"of the shape {values.shape}."
        )
    sums, sizes = np.bincount(folds, values, FOLDS), np.bincount(folds, minlength=FOLDS)
    with np.errstate(all="ignore"):
        without = (sums.sum() - sums) / (len(values) - sizes)
        return Folded(float(values.sum() / len(values)), without)


def folds_of(pictures: Any) -> Any:
    import numpy as np

    places = np.asarray(pictures.cpu() if hasattr(pictures, "cpu") else pictures, int)
    return _deal()[places % PERIOD]


@cache
def _deal() -> Any:
    """Each run of FOLDS pictures fills every fold once, in an order that no label can follow."""
    import numpy as np

    return np.random.RandomState(0).rand(PERIOD // FOLDS, FOLDS).argsort().ravel()
