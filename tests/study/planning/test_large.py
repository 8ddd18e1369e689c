"""Spaces of many cells, and levels too large to plan with."""

import functools
import itertools
from dataclasses import make_dataclass
from unittest import mock

import pytest

from study import Mistake, grid
from study.planning import loading
from tests.workspace import BARE_WIDTHS

Box = make_dataclass("Box", ["held"], frozen=True)


def nested(wrap, times):
    return functools.reduce(lambda inner, _: wrap(inner), range(times), 0)


HUGE = {
    "text": (lambda: "x" * 2 * 10**6, "over 1 MB"),
    "numbers": (lambda: Box(tuple(range(10**5))), "over 1 MB"),
    "doubling": (lambda: nested(lambda inner: (inner, inner), 45), "over 1 MB"),
    "lists": (lambda: nested(lambda inner: [inner], 5000), "nested more than 50 deep"),
    "dicts": (lambda: nested(lambda inner: {"a": inner}, 5000), "nested more than 50 deep"),
    "configs": (lambda: nested(Box, 5000), "nested more than 50 deep"),
}


@pytest.mark.parametrize("kind", HUGE)
def test_a_huge_level_is_refused_without_being_spelled_out(kind):
    level, message = HUGE[kind]
    with pytest.raises(Mistake, match=f"^A level of 'width' is {message}.{{,50}}$"):
        grid(width=[1, level()])


def test_a_large_level_with_a_name_and_a_nested_one_of_usual_depth_stay():
    named = make_dataclass("Named", ["name", "held"])("big", "x" * 2 * 10**6)
    assert grid(width=[named, nested(Box, 20), "x" * 10**5]).size == 3


@pytest.mark.parametrize("text", ["[" * 5000, "-" * 50_000 + "1", "1" + "+1" * 50_000], ids=len)
def test_a_setting_nested_too_deeply_to_read_is_a_wrong_value(lab, text):
    lab.write("a.py", BARE_WIDTHS)
    with pytest.raises(Mistake, match=r"^The field 'rate' takes float"):
        lab.plan("a.py", set={"rate": text})


def test_a_slow_plan_tells_its_progress_every_2_s_and_a_quick_one_says_nothing(lab):
    lab.write("a.py", BARE_WIDTHS.replace("[8, 16]", "range(1000)"))
    with mock.patch("study.cli.progress.time") as clock:
        clock.monotonic.return_value = 1.0
        assert "Planning" not in lab.launch("a.py", "--dry-run")
        clock.monotonic.side_effect = itertools.count(1, 2**-8)
        lines = lab.launch("a.py", "--dry-run").splitlines()
    assert lines[:3] == [
        "Planning   512/1,000 cells checked",
        "Planning   24/1,000 cells identified",
        "Planning   536/1,000 cells identified",
    ]
    assert lines[3].startswith("Study")


def test_the_users_code_is_entered_as_often_for_many_cells_as_for_two(lab):
    def entries(widths):
        lab.write("a.py", BARE_WIDTHS.replace("[8, 16]", widths))
        with mock.patch.object(loading, "noting_reads", wraps=loading.noting_reads) as entered:
            lab.plan("a.py")
        return entered.call_count

    assert entries("range(200)") == entries("range(2)")
