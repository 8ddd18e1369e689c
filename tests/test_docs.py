import contextlib
import re
import shutil
from pathlib import Path

import pytest

import analysis
import study
import trainables
from docs.generate import regenerated
from tests.trainables.data.test_own_data import lay_out
from tests.trainables.test_planted import lay_out_waterbirds

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
MANUAL = "\n".join(path.read_text() for path in PAGES.values())
COMMANDS = ["study.launch", "study.status", "study.free", "analysis.report", "analysis.effects"]
HOUSEKEEPING = ["study.export", "study.merge", "study.rename", "study.delete"]


def examples(page):
    return re.findall(r"```python\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


@pytest.mark.parametrize("page", [*filter(examples, PAGES)])
def test_a_pages_examples_run_in_order(lab, page):
    lay_out(lab.folder / "pictures", ["train", "val"])
    lay_out_waterbirds(lab.folder / "waterbirds")
    shutil.copy(ROOT / "examples/script/train.py", lab.folder)
    name = next(iter(re.findall(r"Save this as\s+`(\w+)\.py`", PAGES[page].read_text())), "example")
    with contextlib.chdir(lab.folder):
        for example in examples(page):
            if example == examples("scripts.md")[0]:
                continue  # tests/study/running/test_command.py runs it.
            if not re.search(r"^(def )?space\b", example, re.MULTILINE):
                exec(example, {})
                continue
            lab.write(f"{name}.py", example, header="")
            lab.run(f"{name}.py")
            assert {state.name for state in lab.states} - {"stopped"} == {"done"}
            assert lab.table(name)["selected"].any()


@pytest.mark.parametrize("page", [p for p in PAGES if "<!-- generated: " in PAGES[p].read_text()])
def test_what_is_generated_is_up_to_date(page):
    text = PAGES[page].read_text()
    assert regenerated(text) == text, "Run python -m docs.generate"


def test_the_parts_in_the_manual_take_the_images_that_it_says(tmp_path):
    digits = trainables.MlxtendDigits()
    data = {digits: digits.prepare(tmp_path)}
    rows = re.findall(r"^\| `(Part\(digits.*?)` \|.*\| (about )?([\d,]+) \|$", MANUAL, re.MULTILINE)
    assert len(rows) == 7
    for code, about, count in rows:
        part = eval(code, {"Part": trainables.Part, "digits": digits})
        said = pytest.approx(int(count.replace(",", "")), rel=0.2 if about else 0)
        assert len(part.draw("all", 0, data)) == said, code


def test_the_manual_explains_the_whole_public_surface_outside_the_index():
    manual = MANUAL.replace(PAGES["names.md"].read_text(), "")
    names = [*study.__all__, *trainables.__all__, *analysis.__all__]
    assert [name for name in names if not re.search(rf"[`.]{name}\b", manual)] == []


@pytest.mark.parametrize("command", COMMANDS + HOUSEKEEPING)
def test_the_manual_gives_a_command_the_flags_that_it_has(lab, command):
    usage = lab.command(command, "--help")
    flags = set(re.findall(r"--[a-z-]+", usage)) - {"--help"}
    lines = re.findall(rf"-m {command}\b([^\n`]*)", MANUAL)
    assert set(re.findall(r"--[a-z-]+", " ".join(lines))) <= flags
    page = PAGES["sharing.md" if command in HOUSEKEEPING else "running.md"].read_text()
    assert {flag for flag in flags if flag not in page} == set()


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in headings]
