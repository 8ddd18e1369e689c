"""A message that sends the user to a function or an option names one that exists."""

import ast
import importlib
import inspect
import re
from dataclasses import is_dataclass
from pathlib import Path

import pytest

import analysis
import study
import trainables

ROOT = Path(__file__).parents[2]
PACKAGES = ("study", "trainables", "analysis")
PUBLIC = [
    getattr(package, name) for package in (study, trainables, analysis) for name in package.__all__
]


def messages(tree):
    """The text that reads as a sentence. A docstring is no message."""
    docstrings = set()
    for node in ast.walk(tree):  # Parents first.
        if isinstance(node, ast.Expr):
            docstrings.add(node.value)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from [node.value] if " " in node.value and node not in docstrings else []


@pytest.fixture(scope="module")
def texts():
    files = (path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return {
        path.relative_to(ROOT).as_posix(): "\n".join(messages(ast.parse(path.read_text("utf-8"))))
        for path in files
    }


def named(texts, pattern, under=""):
    found = {
        (f, name) for f in texts if f.startswith(under) for name in re.findall(pattern, texts[f])
    }
    assert found
    return found


def exists(dotted):
    owner, name = dotted.split(".")
    if owner == "trial":
        return hasattr(study.Trial(), name)
    is_public = name in importlib.import_module(owner).__all__
    return is_public or (ROOT / owner / f"{name}.py").is_file()


def test_each_function_and_command_that_a_message_names_exists(texts):
    found = named(texts, r"(?<![\w./])(?:study|trainables|analysis|trial)\.[A-Za-z_]\w*")
    assert {(file, name) for file, name in found if not exists(name)} == set()
    assert not exists("analysis.load_weights")


def test_each_option_and_class_that_a_message_of_trainables_names_exists(texts):
    signed = (one for one in PUBLIC if inspect.isfunction(one) or is_dataclass(one))
    callables = [*filter(callable, signed), study.Trial.report]
    options = {name for one in callables for name in inspect.signature(one).parameters}
    assert {name for _, name in named(texts, r"\b([a-z_]+)=", "trainables")} <= options
    classes = {name for _, name in named(texts, r"\b([A-Z]\w+)\(", "trainables")}
    assert classes <= {*study.__all__, *trainables.__all__}
