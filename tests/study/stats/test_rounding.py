import math
import random

import pytest

from study.stats.interval import Interval
from study.stats.rounding import MINUS, number, with_interval


@pytest.mark.parametrize(
    ("ends", "percent", "printed"),
    [
        ((0.123, 0.1, 0.146), True, "12.3 [10.0, 14.6]"),
        ((0.0003, 0.00022, 0.00038), True, "0.030 [0.022, 0.038]"),
        ((0.005, 0.0002, 0.0098), True, "0.5 [0.02, 1.0]"),
        ((0.0002, 0.0002, 0.0002), True, "0.02 [0.02, 0.02]"),
        ((0.0, 0.0, 0.0), True, "0.0 [0.0, 0.0]"),
        ((1.0003, 1.0001, 1.0005), False, "1.0003 [1.0001, 1.0005]"),
        ((12345.6, 12345.4, 12345.8), False, "12,345.6 [12,345.4, 12,345.8]"),
        ((1.5, -math.inf, math.inf), False, f"1.5 [{MINUS}inf, inf]"),
        ((math.nan, None, None), True, "nan"),
    ],
)
def test_the_digits_come_from_the_interval(ends, percent, printed):
    assert with_interval(Interval(ends[0], 3, *ends[1:]), percent) == printed


def test_the_terms_of_a_small_difference_are_told_apart():
    difference = Interval(0.0003, 3, 0.0001, 0.0005)
    assert [number(term, True, difference) for term in (0.9993, 0.999)] == ["99.93", "99.90"]


def test_printed_ends_keep_their_order_and_their_side_of_zero():
    draw = random.Random(0)
    for _ in range(2000):
        centre = draw.choice([-1, 1]) * 10 ** draw.uniform(-6, 10)
        margin, percent = abs(centre) * 10 ** draw.uniform(-7, 1), draw.random() < 0.5
        interval = Interval(centre, 3, centre - margin, centre + margin)
        low, high = (
            float(number(end, percent, interval).replace(MINUS, "-").replace(",", ""))
            for end in (interval.low, interval.high)
        )
        assert low < high
        assert (low > 0, high < 0) == (interval.low > 0, interval.high < 0)
