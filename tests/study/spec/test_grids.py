import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study import Mistake, grid
from study.design.levels import lay_out, pick_rows

levels = st.lists(st.integers(-5, 5), min_size=1, max_size=4, unique=True)


def labels(cells):
    return [labelled for _, labelled in lay_out(cells, 1).rows]


@given(levels, levels, levels)
def test_product_distributes_over_sum_and_repeats_run_once(a, b, c):
    left = labels((grid(x=a) + grid(x=b)) * grid(y=c))
    assert left == labels(grid(x=a, y=c) + grid(x=b, y=c))
    assert len(left) == len({*a, *b}) * len(c)


@given(levels, levels)
def test_size_is_the_number_of_cells(a, b):
    for cells in (grid(x=a, y=b), grid(x=a) + grid(y=b), grid(x=a).zip(grid(y=a))):
        assert cells.size == len(list(cells))
    assert [(c["x"], c["y"]) for c in grid(x=a) * grid(y=b)] == list(itertools.product(a, b))


def test_zip_pairs_and_filter_keeps_the_declared_order_of_levels():
    assert list(grid(a=[1, 2]).zip(grid(b=["x", "y"]))) == [
        {"a": 1, "b": "x"},
        {"a": 2, "b": "y"},
    ]
    kept = grid(a=[1, 2, 3], on=[True, False]).filter(
        lambda c: c["a"] < 3 and (c["a"], c["on"]) != (1, True)
    )
    assert lay_out(kept, 1).factors == {"a": [1, 2], "on": [True, False]}


def test_levels_take_one_type_for_each_factor():
    cells = grid(
        rate=[1, 0.5], mixed=[1, "all"], sizes=[(1, 2)], n=np.arange(2), f=[abs], no=[None, 3]
    )
    factors = lay_out(cells, 1).factors
    expected = {"rate": [1.0, 0.5], "mixed": ["1", "all"], "sizes": ["(1, 2)"], "n": [0, 1]}
    assert repr(factors) == repr({**expected, "f": ["abs"], "no": [None, 3]})


@pytest.mark.parametrize(
    ("only", "picked"),
    [
        ({"rate": ["1e-3"]}, [0, 1]),
        ({"rate": ["0.1,0.001"], "on": ["false"]}, [1, 3]),
        ({"sizes": ["(1,2),(3, 4)"]}, [4, 5]),
        ({"sizes": ["(3, 4)"]}, [5]),
        ({"sizes": [(3, 4)]}, [5]),
        ({"rate": [[0.1, 0.001]], "on": [False]}, [1, 3]),
    ],
)
def test_only_reads_levels_as_people_type_them(only, picked):
    design = lay_out(grid(rate=[0.001, 0.1], on=[True, False]) + grid(sizes=[(1, 2), (3, 4)]), 1)
    assert [index for index, is_picked in enumerate(pick_rows(design, only)) if is_picked] == picked


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: grid(a=range(10**9), b=range(10**9)), "limit is 1,000,000"),
        (lambda: grid(a=itertools.count()), "limit is 1,000,000"),
        (lambda: grid(a=range(10**9)).filter(bool), "Cannot filter"),
        (lambda: grid(a=range(10**12), b=[]) + grid(c=[]), "'b' has no levels"),
        (lambda: grid(a=[1]) * grid(a=[2]), "both have the factor 'a'"),
        (lambda: grid(a=[1]).zip(grid(b=[1, 2])), "1 cells with one of 2"),
        (lambda: grid(model="svgg"), "must be a list"),
        (lambda: grid(seed=[1]), "cannot be called 'seed'"),
        (lambda: grid(a=[1, "1"]), "look alike"),
    ],
)
def test_bad_grids_are_refused_without_enumerating_them(make, message):
    with pytest.raises(Mistake, match=message):
        lay_out(make(), 1)
