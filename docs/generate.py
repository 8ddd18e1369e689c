"""Rewrite the parts of the manual that come from docstrings and from the published results.

python -m docs.generate
"""

import ast
import inspect
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import ModuleType

from analysis.folder import Folder
from analysis.papers import hosseini, qiu
from analysis.scoreboard import tally
from analysis.sections import make_section
from analysis.site.sentences import Told
from analysis.statistics.verdicts import Verdict
from analysis.writing.tables import as_markdown

DOCS = Path(__file__).parent
PAPERS = {"hosseini": hosseini.SPACES, "qiu": qiu.SPACES}
BLOCK = re.compile(r"(<!-- generated: (\w+) (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def regenerated(text: str) -> str:
    makers = {"names": names, "scoreboard": scoreboard, "scores": scores, "kept": kept}
    return BLOCK.sub(lambda own: f"{own[1]}{makers[own[2]](own[3])}\n{own[4]}", text)


def names(package_name: str) -> str:
    package = import_module(package_name)
    rows = (
        f"| `{n}` | {_first_line(package, n)} |" for n in sorted(package.__all__, key=str.lower)
    )
    return "\n".join(["| Name | Is |", "|---|---|", *rows])


def scoreboard(paper: str) -> str:
    verdicts = [own for own in _verdicts() if own.study in PAPERS[paper]]
    rows = (
        f"| {own.id} | {own.text} | **{own.word}** | {'<br>'.join(_found(own))} |"
        for own in verdicts
    )
    head = ["| Id | Claim | Verdict | What we found |", "|---|---|---|---|"]
    return "\n".join([f"**{tally(verdicts)}.**", "", *head, *rows])


def scores(study: str, prefixes: tuple[str, ...] = ("",)) -> str:
    (results,) = Folder(DOCS / "results").studies([study], "laptop")
    (table,) = (own for own in make_section(results).findings if own.name == "scores")
    columns = [name for name in table.frame.columns if name.startswith(prefixes)]
    return as_markdown(replace(table, frame=table.frame[columns])).split("\n\n")[1]


def kept(study: str) -> str:
    return scores(study, ("Model", "Kept"))


@cache
def _verdicts() -> list[Verdict]:
    return Folder(DOCS / "results").verdicts([], "laptop")


def _found(verdict: Verdict) -> Iterator[str]:
    for finding in verdict.findings:
        if finding.interval:
            told = Told(finding, verdict)
            facts = told.facts
            ours, paper = next(iter(facts.values())), facts.get("The paper has", "")
            cited = f"; the paper has {paper.partition(' (')[0]}" if paper else ""
            yield f"{told.sentence} <sub>{told.quantity}: {ours}{cited}.</sub>"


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
