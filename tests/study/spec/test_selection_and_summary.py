import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis import summarise
from study import Mistake, Selection, Trial
from study.spec import torch_state
from trainables.digits import DIGIT_SELECTION


def history(*rows):
    return {e: {"train_accuracy": t, "val_accuracy": v} for e, (t, v) in enumerate(rows, 1)}


def test_the_papers_rule():
    assert DIGIT_SELECTION.pick(history((0.9, 0.99), (1, 0.8), (1, 0.9), (1, 0.9), (1, 0.7))) == 3
    assert DIGIT_SELECTION.pick(history((0.9, 0.99), (0.99, 0.8))) == 2
    assert DIGIT_SELECTION.pick(history((1, math.nan), (1, 0.1), (1, math.nan))) == 2
    assert Selection(minimize="val_accuracy").pick(history((1, 0.5), (1, 0.2), (1, 0.4))) == 2


def test_a_test_metric_cannot_select():
    with pytest.raises(Mistake, match="a test metric"):
        Selection(maximize="test_negative")
    assert Selection(maximize="latest").maximize == "latest"


@given(
    st.lists(
        st.tuples(st.sampled_from([0.9, 1]), st.sampled_from([0, 0.5, 1, math.nan])), min_size=1
    )
)
def test_the_kept_weights_are_those_of_the_selected_epoch(rows):
    trial = Trial(selection=DIGIT_SELECTION)
    for epoch, metrics in history(*rows).items():
        trial.report(epoch, metrics, weights={"epoch": epoch})
    kept = torch_state.from_bytes(trial.output.weights)
    assert kept == {"epoch": DIGIT_SELECTION.pick(history(*rows))}


def table(values, level="a"):
    rows = {"val.acc": level, "seed": range(len(values)), "metric": "m", "value": values}
    return pl.DataFrame({**rows, "selected": True}, schema_overrides={"val.acc": pl.String})


@given(st.lists(st.integers(0, 100).map(float), min_size=2, max_size=8, unique=True))
def test_intervals_are_students_t(values):
    (row,) = summarise(table(values)).to_dicts()
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(expected))
    assert (row["estimate"], row["n_seeds"]) == (pytest.approx(np.mean(values)), len(values))


def test_one_seed_has_no_interval_and_a_null_level_is_a_cell():
    unselected = table([9.0]).with_columns(selected=False)
    summary = summarise(pl.concat([table([1.0]), unselected, table([2.0, 2.0], None)]))
    assert summary.rows() == [("a", "m", 1, 1.0, None, None), (None, "m", 2, 2.0, 2.0, 2.0)]
