import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
from analysis.charts.effects import effect_exhibits
from analysis.statistics.effects import effects_of
from study import ablation, fraction, grid
from study.design.levels import lay_out
from study.spec.folds import Folded, picture_mean
from study.stats.interval import signed_sum, t_interval
from study.stats.least_squares import Fit

EIGHT = """
import random

from study import fraction

FACTORS = "abcdefgh"

@dataclass(frozen=True)
class Config:
    FIELDS

def train(config, trial):
    planted = sum((n + 1) / 100 * getattr(config, f) for n, f in enumerate(FACTORS))
    planted += 0.1 * (config.c - 0.5) * (config.e - 0.5)
    noise = random.Random(repr((config, trial.seed))).gauss(0, 0.002)
    trial.report(1, {"accuracy": 0.5 + trial.seed / 10 + planted + noise})

space = Space(train, Config(), fraction(**{f: [0, 1] for f in FACTORS}), seeds=3)
""".replace("FIELDS", "; ".join(f"{factor}: int = 0" for factor in "abcdefgh"))


def two_level(factors, resolution=4):
    return fraction(resolution, **{factor: [0, 1] for factor in factors})


def effects(cells, value, seeds=2):
    runs = [(cell, seed, value(cell, seed), None) for cell in cells for seed in range(seeds)]
    return effects_of(lay_out(cells, 1).factors, runs)


def by_term(found):
    return {row["term"]: row for row in found.frame.to_dicts()}


def aliases(row):
    return row["note"].partition("Aliased with ")[2].partition(".")[0].split(", ")


def test_eight_factors_in_16_cells_give_the_planted_effects_and_name_their_aliases(lab):
    lab.write("s.py", EIGHT)
    printed = lab.run("s.py")
    assert "16 cells × 3 seeds" in printed and "No effect" not in printed
    rows = analysis.factor_effects("s", "accuracy", lab.results).to_dicts()
    mains, pairs = rows[:8], rows[8:]
    assert [row["estimate"] for row in mains] == pytest.approx(np.arange(1, 9) / 100, abs=0.002)
    for row in mains:
        assert row["low"] > 0 and (row["n"], row["over"]) == (3, "seeds")
        assert [alias.count(":") for alias in aliases(row)] == [2] * 7
    chains = [[row["term"], *aliases(row)] for row in pairs]
    assert len(chains) == 7 and len({term for chain in chains for term in chain}) == 28
    planted = [0.1 * ("c:e" in chain) for chain in chains]
    assert [row["estimate"] for row in pairs] == pytest.approx(planted, abs=0.004)


@given(st.lists(st.integers(2, 3), min_size=1, max_size=4), st.integers(0, 99))
def test_least_squares_equals_the_paired_contrasts_on_a_full_grid(sizes, seed):
    factors = {f"f{n}": [*map(str, range(size))] for n, size in enumerate(sizes)}
    cells, values = [*grid(factors)], np.random.default_rng(seed).normal(size=math.prod(sizes))
    runs = [(cell, 0, value, None) for cell, value in zip(cells, values, strict=True)]
    fit = Fit(factors, cells)
    for effect in effects_of(factors, runs).effects:
        term = effect.comparison.factors
        weights = fit.weights(term)[[*fit.steps(term)].index(effect.comparison.steps)]
        assert effect.comparison.matches and not fit.aliases(term, weights)
        assert weights @ values == pytest.approx(effect.interval.estimate)


@given(st.integers(3, 7), st.integers(3, 5), st.data())
def test_an_interaction_moves_just_the_rows_that_name_it(size, resolution, data):
    factors = "abcdefg"[:size]
    term = sorted(data.draw(st.sets(st.sampled_from(factors), min_size=2, max_size=3)))
    cells, name = two_level(factors, resolution), ":".join(term)
    found = effects(cells, lambda cell, seed: math.prod(cell[f] - 0.5 for f in term))
    for row in by_term(found).values():
        sign = (name in (row["term"], *aliases(row))) - (f"-{name}" in aliases(row))
        assert np.sign(row["estimate"]) == sign


def test_a_lost_cell_is_left_out_of_the_fit_and_a_lost_trial_costs_its_seed():
    def value(cell, seed):
        lost = not any(cell.values()) or (all(cell.values()) and seed == 1)
        return math.nan if lost else seed + 2 * cell["a"] - 3 * cell["d"]

    rows = by_term(effects(two_level("abcd"), value, seeds=3))
    assert [rows[factor]["estimate"] for factor in "abcd"] == pytest.approx([2, 0, 0, -3])
    assert "Without 1 of 8 cells" in rows["a"]["note"] and "Without seed 1" in rows["a"]["note"]
    assert "a:b" in aliases(rows["a"])
    assert not effects(two_level("abcd"), lambda cell, seed: None).effects


def test_a_fraction_can_be_crossed_and_added_to():
    cells = two_level("abcd") * grid(model=["x", "y", "z"]) + grid(model=["plain"])

    def value(cell, seed):
        return 50 if "a" not in cell else 2 * cell["a"] + 3 * cell["a"] * (cell["model"] == "z")

    found = effects(cells, value)
    rows = {(row["term"], row["contrast"]): row["estimate"] for row in found.frame.to_dicts()}
    assert rows["a", "1 vs 0"] == pytest.approx(3)
    assert rows["model", "z vs x"] == pytest.approx(1.5)
    assert rows["a:model", "(1 vs 0) × (z vs x)"] == pytest.approx(3)


def test_an_ablation_compares_each_change_with_the_full_model():
    cells = ablation(a=[1, 0], b=[2, 1, 0])
    found = effects(cells, lambda cell, seed: (1 + cell["a"]) * (1 + cell["b"]))
    rows = [("0 vs 1", -3), ("1 vs 2", -2), ("0 vs 2", -4)]
    assert found.frame["contrast", "estimate"].rows() == rows


@pytest.mark.parametrize(
    ("cells", "has_one"),
    [
        (two_level("abcdefg", 3), True),
        (ablation(a=[0, 1], b=[0, 1]), True),
        (grid(a=[0]) + grid(a=[1], b=[0, 1]), True),
        (grid(x=[0, 1]).zip(grid(y=[0, 1])) * two_level("abcd"), True),
        (grid(a=range(30)).zip(grid(b=range(30))), False),
        (grid(a=[0], b=[0, 1]) + grid(a=[1], b=[2, 3]), True),
        (grid(a=[0, 1, 2]).zip(grid(b=[0, 0, 1])).zip(grid(c=[0, 1, 1])), False),
    ],
)
def test_the_plan_knows_whether_there_will_be_effects(cells, has_one):
    assert Fit(lay_out(cells, 1).factors, [*cells]).has_an_effect() == has_one
    assert bool(effects(cells, lambda cell, seed: 1.0).effects) == has_one


@pytest.mark.parametrize("cells", [two_level("abcd"), grid(a=[0, 1], b=[0, 1])])
def test_effects_and_their_plot_have_the_interval_over_test_pictures(cells):
    luck = np.random.default_rng(0).normal(size=200)
    scores = {
        (a, seed): picture_mean(a * (luck + seed / 100)) for a in (0, 1) for seed in (0, 1, 2)
    }
    found = effects(cells, lambda cell, seed: scores[cell["a"], seed], seeds=3)
    both = t_interval(signed_sum([(1, scores[1, s]), (-1, scores[0, s])]) for s in (0, 1, 2))
    row = by_term(found)["a"]
    assert row["over"] == "seeds and test pictures" and row["high"] - row["low"] > 0.2
    assert (row["low"], row["high"], row["p"]) == pytest.approx((both.low, both.high, both.p))
    forest = effect_exhibits(found, "accuracy", "")[0]
    assert forest.frame["low"].drop_nulls()[0] == pytest.approx(both.low)
    assert "seeds and test pictures" in str(forest.spec["title"])


def test_models_without_seeds_keep_their_interval_over_stimuli():
    def bias(cell, seed):
        return Folded(cell["a"] / 2, cell["a"] * np.linspace(0.4, 0.6, 1001), True, "stimuli")

    found = effects(two_level("abcd"), bias, seeds=1)
    row, forest = by_term(found)["a"], effect_exhibits(found, "bias", "")[0]
    assert (row["low"], row["high"]) == pytest.approx((0.405, 0.595))
    assert (row["over"], row["p"]) == ("resampled stimuli", None)
    assert "over resampled stimuli" in str(forest.spec["title"])
