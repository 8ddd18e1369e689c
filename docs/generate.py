"""Rewrite the parts of the manual that come from docstrings and from the published results.

python -m docs.generate
"""

import ast
import inspect
import re
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from docs.published import draw, grid, judged, scoreboard, table

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (\w+) (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
FIGURE = re.compile(r"\((figures/\w+/[\w-]+\.png)\)")


def regenerated(text: str) -> str:
    makers = {maker.__name__: maker for maker in (names, scoreboard, judged, table, grid)}
    return BLOCK.sub(
        lambda block: f"{block[1]}{makers[block[2]](*block[3].split())}\n{block[4]}", text
    )


def names(package_name: str) -> str:
    package = import_module(package_name)
    rows = (
        f"| `{n}` | {_first_line(package, n)} |" for n in sorted(package.__all__, key=str.lower)
    )
    return "\n".join(["| Name | Is |", "|---|---|", *rows])


def _first_line(package: ModuleType, name: str) -> str:
    value = getattr(package, name)
    is_defined = inspect.isfunction(value) or inspect.isclass(value)
    text = value.__doc__ if is_defined else _constants().get(name)
    if not text or text.startswith(f"{name}("):  # A dataclass is given its signature.
        raise ValueError(f"{package.__name__}.{name} has no docstring.")
    return text.partition("\n")[0].replace("|", r"\|")


@cache
def _constants() -> dict[str, str]:
    """Python keeps no docstring of a constant, so they are read from the source."""
    found = {}
    for package in ("study", "trainables"):
        for path in (DOCS.parent / package).rglob("*.py"):
            for first, second in pairwise(ast.parse(path.read_text()).body):
                match first, second:
                    case (
                        ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)),
                        ast.Expr(ast.Constant(str(text))),
                    ):
                        found[name] = text
    return found


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(regenerated(page.read_text()))
        for figure in FIGURE.findall(page.read_text()):
            draw(DOCS / figure)
