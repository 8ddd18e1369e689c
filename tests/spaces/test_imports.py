"""What the bundled spaces import."""

import ast
import sys
from pathlib import Path

import study
import trainables

SPACES = Path(__file__).parents[2] / "spaces"
PUBLIC = {
    f"{package.__name__}.{name}" for package in (study, trainables) for name in package.__all__
}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_bundled_spaces_import_only_public_names():
    names = {(path.name, name) for path in SPACES.rglob("*.py") for name in imported(path)}
    assert ("negatives_count.py", "trainables.train") in names
    free = {"spaces", "torch", *sys.stdlib_module_names}
    assert {
        (f, n) for f, n in names if n not in PUBLIC and n.partition(".")[0] not in free
    } == set()
