"""Metrics and checkpoints as training scripts write them."""

import io
from argparse import Namespace
from pathlib import Path

import numpy as np
import pytest
import torch

from study import Trial
from study.spec import torch_state


def test_lone_elements_are_numbers_and_nested_names_are_joined():
    trial = Trial()
    trial.report(
        1, {"a": torch.tensor([0.5]), "b": np.ones((1, 1)), "val": {"top": {"c": np.True_}}}
    )
    assert trial.output.history == {1: {"a": 0.5, "b": 1, "val/top/c": 1}}
    with pytest.raises(TypeError, match="one number"):
        trial.report(2, {"a": torch.ones(2)})


@pytest.mark.parametrize(
    "value",
    [
        np.float64(0.5),
        np.str_("a"),
        np.arange(3, dtype=np.int16),
        Path("a/b"),
        Namespace(a=1, out=Path("c"), sizes=[np.int64(2)]),
        {"inner": (1, [np.zeros((2, 0))])},
    ],
)
def test_a_scripts_values_come_back_as_they_were_and_need_no_pickle(value):
    stored = torch_state.to_bytes({"value": value})
    assert torch.serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(stored)) == []
    assert repr(torch_state.from_bytes(stored)) == repr({"value": value})


def test_an_array_of_objects_is_refused_and_a_state_dict_keeps_its_versions():
    with pytest.raises(ValueError, match="allow_pickle"):
        torch_state.to_bytes(np.array([object()]))
    state = torch.nn.BatchNorm1d(2).state_dict()
    assert torch_state.from_bytes(torch_state.to_bytes(state))._metadata == state._metadata
