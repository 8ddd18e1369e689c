import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from study import Mistake, ablation, fraction, grid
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


@given(st.lists(levels, max_size=4))
def test_an_ablation_changes_one_factor_of_the_first_cell_at_a_time(given):
    factors = {f"f{place}": each for place, each in enumerate(given)}
    cells = ablation(**factors)
    full, *others = labels(cells)
    assert full == {factor: each[0] for factor, each in factors.items()}
    changes = [[*cell.items() - full.items()] for cell in others]
    assert changes == [[(f, level)] for f, each in factors.items() for level in each[1:]]
    assert (cells.size, lay_out(cells, 1).factors) == (len(others) + 1, factors)


# The most factors that 2, 4, 8, ... cells can hold, by resolution.
MOST_FACTORS = {3: [1, 3, 7, 15], 4: [1, 2, 4, 8, 16], 5: [1, 2, 3, 5, 6, 8, 11, 17]}


@given(st.integers(1, 12), st.sampled_from([3, 4, 5]))
def test_a_fraction_is_the_smallest_with_its_resolution(factors, resolution):
    cells = fraction(resolution=resolution, **{f"f{n}": [1, -1] for n in range(factors)})
    signs = np.array([[*cell.values()] for cell in cells])
    doublings = 1 + sum(most < factors for most in MOST_FACTORS[resolution])
    assert cells.size == len(np.unique(signs, axis=0)) == 2**doublings
    assert (signs[0] == 1).all()
    for length in range(1, resolution):
        for word in itertools.combinations(range(factors), length):
            assert signs[:, word].prod(1).sum() == 0


def test_a_fraction_keeps_its_cells_and_may_have_a_factor_called_resolution():
    """Other cells would make a finished study run again."""
    cells = fraction(**{factor: [0, 1] for factor in "abcdefgh"})
    as_bits = np.packbits([[*cell.values()] for cell in cells]).tobytes().hex(" ")
    assert as_bits == "00 17 2b 3c 4d 5a 66 71 8e 99 a5 b2 c3 d4 e8 ff"
    two = {"a": [0, 1], "b": [0, 1], "resolution": [32, 64]}
    assert (fraction(**two).size, fraction(3, **two).size) == (8, 4)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: fraction(a=[0, 1], b=[0, 1, 2]), "b must be a list of two levels"),
        (lambda: fraction(a=[0, 1], b=[1, 1]), "b must be a list of two levels"),
        (lambda: fraction(resolution=2, a=[0, 1]), "a whole number, 3 or more"),
        (lambda: fraction(resolution="IV", a=[0, 1]), "a whole number, 3 or more"),
        (lambda: fraction({"a": [0, 1]}), "a whole number, 3 or more"),
        (lambda: ablation(a=True), "must be a list"),
        (lambda: labels(ablation(a=[1, 2], b=[])), "'b' has no levels"),
    ],
)
def test_a_design_names_what_is_wrong_with_it(make, message):
    with pytest.raises(Mistake, match=message):
        make()
