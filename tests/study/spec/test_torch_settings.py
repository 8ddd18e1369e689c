"""Settings at the top of a space hold in its trials, and go nowhere else."""

import random
import subprocess
import sys
from dataclasses import dataclass

import pytest
import torch

import study
from study.spec import torch_settings

STATEMENTS = [
    "torch.backends.cuda.matmul.fp32_precision = 'tf32'",
    "torch.backends.cuda.matmul.allow_tf32 = True",
    "torch.set_float32_matmul_precision('medium')",
    "torch.backends.cudnn.allow_tf32 = False",
    "torch.backends.cudnn.conv.fp32_precision = 'ieee'",
    "torch.backends.fp32_precision = 'ieee'",
    "torch.backends.cudnn.fp32_precision = 'ieee'",
    "torch.backends.mkldnn.conv.fp32_precision = 'bf16'",
    "torch.backends.cudnn.benchmark = True",
    "torch.backends.cudnn.deterministic = True",
    "torch.backends.mkldnn.enabled = False",
    "torch.backends.cuda.enable_flash_sdp(False)",
    "torch.set_default_dtype(torch.float64)",
    "torch.set_default_device('meta')",
    "torch.set_grad_enabled(False)",
    "torch.set_deterministic_debug_mode('warn')",
    "torch.autograd.set_detect_anomaly(True)",
]
# Read as a user would, and not through the module under test.
READINGS = """
import torch

def readings():
    on = torch.backends
    return {
        "matmul": on.cuda.matmul.fp32_precision == "tf32",
        "conv": on.cudnn.conv.fp32_precision == "tf32",
        "benchmark": on.cudnn.benchmark,
        "double": torch.ones(1).dtype == torch.float64,
        "made_double": MADE.dtype == torch.float64,
    }
"""
TRIALS = """
MADE = torch.ones(1)

@dataclass(frozen=True)
class Config:
    width: int = 8

def train(config, trial):
    {first}
    trial.report(1, {{name: float(on) for name, on in readings().items()}})
    torch.backends.fp32_precision = "tf32"
    torch.backends.cudnn.conv.fp32_precision = "ieee"
    torch.backends.cudnn.benchmark = True
    torch.set_default_dtype(torch.float64)

space = Space(train, Config(), grid(width=[1, 2, 3]), seeds=1)
"""
SPACES = {
    "newer": ("torch.backends.cuda.matmul.fp32_precision = 'tf32'", "", {"matmul", "conv"}),
    "older": ("import setup", "", {"matmul", "benchmark", "double", "made_double"}),
    "plain": ("", "", {"conv"}),
    "general": ("torch.backends.fp32_precision = 'ieee'", "", set()),
    "late": ("", "import setup", {"matmul", "benchmark", "double"}),
}
SETUP = """
import torch
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.benchmark = True
torch.backends.cudnn.allow_tf32 = False
torch.set_default_dtype(torch.float64)
"""


def write_spaces(lab):
    lab.write("setup.py", SETUP)
    for name, (top, first, _) in SPACES.items():
        lab.write(f"{name}.py", READINGS + top + TRIALS.format(first=first))
    return [f"{name}.py" for name in SPACES]


def check_spaces(lab):
    for name, (_, _, expected) in SPACES.items():
        on = lab.table(name).filter(value=1).select("width", "metric").rows()
        assert lab.table(name).height == 15
        assert set(on) == {(width, metric) for width in (1, 2, 3) for metric in expected}, name


def test_each_of_several_spaces_has_its_settings_in_every_trial_and_the_caller_none(lab):
    with torch_settings.applied({"cudnn.deterministic": True, "dtype": "float16"}):
        before = torch_settings.current()
        lab.launch(*write_spaces(lab), "--inline")
        assert torch_settings.current() == before
    check_spaces(lab)


@dataclass(frozen=True)
class Config:
    width: int = 8


def train(config, trial):
    trial.report(1, {"bytes": torch.ones(1).element_size()})
    torch.set_default_dtype(torch.float16)


def test_a_space_made_in_a_script_has_the_scripts_settings(lab):
    with torch_settings.applied({"dtype": "float64"}):
        space = study.Space(train, Config(), study.grid(width=[1, 2]), seeds=1)
        table = study.run(space, None, lab.results, True, name="mine")
        assert torch.get_default_dtype() == torch.float64
    assert table["value"].to_list() == [8, 8]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_setting_is_seen_undone_and_made_again_whatever_came_before(statement):
    with torch_settings.recorded() as made:
        exec(statement)
    assert made
    assert torch_settings.current() == {}
    for earlier in (random.Random(seed).sample(STATEMENTS, 4) for seed in range(20)):
        with torch_settings.applied({}):
            exec("\n".join(earlier))
            before = torch_settings.current()
            with torch_settings.applied(made):
                again = torch_settings.current()
            assert torch_settings.current() == before
        assert readable(again) == readable(made)


def readable(settings):
    return {name: value for name, value in settings.items() if name != "cudnn.allow_tf32"}


def test_the_defaults_are_those_of_a_fresh_process():
    code = "import torch; from study.spec.torch_settings import current; print(current())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{}\n"
