import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from analysis import report
from tests.analysis.site.reader import Reader
from tests.workspace import Workspace

BROWSER = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
STUDY = """
@dataclass(frozen=True)
class Config:
    width: int = 1
    depth: int = 1
    start: Stage | None = None

def train(config, trial):
    print("training", config.width, "<b>é</b>")
    assert (config.width, config.depth, trial.seed) != (4, 2, 2), "out of <i>luck</i>"
    for epoch in (1, 2, 3):
        accuracy = (config.width * epoch + config.depth + trial.seed * config.width / 10) / 20
        trial.report(epoch, {"accuracy": accuracy, "loss": 1 / epoch}, weights={"at": epoch})

def configure(levels, scale):
    start = Stage("warm", train, Config(0, 0)) if levels["start"] == "warm" else None
    return Config(levels["width"], levels["depth"], start)

def at(width, **more):
    return Score("accuracy", {"width": width, "depth": 1, "start": "cold"}, **more)

space = Space(
    train,
    configure,
    grid(width=[1, 2, 4], depth=[1, 2], start=["cold", "warm"]),
    seeds=3,
    paper=Paper("Widths 2026", "On widths", "Does width help?"),
    claims=[
        Claim("W1", "Wider is better", [at(4, paper=0.9) > at(1, paper=0.5)], percent=True),
        Claim("W2", "Narrower is better", [at(1) > at(2), at(4) > at(2)]),
    ],
)
"""


@pytest.fixture(scope="package")
def browser():
    if not BROWSER:
        pytest.skip("needs chromium on the PATH, or in $CHROMIUM")
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=BROWSER, args=[no_hosts])


@pytest.fixture(scope="package")
def context(browser):
    """Shared, so that Vega's script is compiled once. The pages store nothing in it."""
    return browser.new_context(viewport={"width": 1280, "height": 800})


@pytest.fixture
def reader(context):
    with context.new_page() as page:
        yield (made := Reader(page))
        assert made.problems == []


@pytest.fixture(scope="session")
def widths(tmp_path_factory):
    """A lab whose one study has a report, stages, two failed trials and two claims."""
    with Workspace(tmp_path_factory.mktemp("widths")) as lab:
        lab.write("widths.py", STUDY)
        lab.launch("widths.py", "--inline", status=1)
    report.main(results=str(lab.results))
    return lab
