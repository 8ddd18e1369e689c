import re
from pathlib import Path

import pytest

import analysis
import study
import trainables

ROOT = Path(__file__).parents[1]
MANUAL = "\n".join(
    path.read_text() for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
)
SPACES = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)


@pytest.mark.parametrize("number", range(len(SPACES)))
def test_each_example_space_runs(lab, number):
    lab.write("example.py", SPACES[number], header="")
    lab.run("example.py")
    assert {need.state for need in lab.needs.values()} == {"done"}
    assert lab.table("example")["selected"].any()


def test_the_manual_names_the_whole_public_surface():
    names = [*study.__all__, *trainables.__all__, *analysis.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", MANUAL)] == []
