import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from analysis import report

BROWSER = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
LEVELS = ["<b>", "50%", "=1+1", "</script><img src=x onerror=alert(1)>"]
SPACE = f"""
@dataclass(frozen=True)
class Config:
    size: int

def train(config, trial):
    for epoch in (1, 2):
        trial.report(epoch, {{"../<u>.x": epoch * config.size + trial.seed**2 * config.size**2}})

first, second = (Score("../<u>.x", {{"val.acc": level}}) for level in ["<b>", "50%"])
space = Space(
    train,
    lambda levels, scale: Config(len(levels["val.acc"]) + levels["a['b']"]),
    grid({{"val.acc": {LEVELS}, "a['b']": [0, 1]}}),
    seeds=2,
    claims=[Claim("=<i>", "<i>Text</i>", [first.within(1, of=second)])],
)
"""


@pytest.mark.skipif(not BROWSER, reason="needs chromium on the PATH, or in $CHROMIUM")
def test_the_page_draws_offline_and_users_text_stays_text(lab):
    lab.write("a.py", SPACE)
    lab.run("a.py", name="<em> #1")
    report.main(results=str(lab.results))
    index = lab.results / "report" / "index.html"
    problems, requests = [], []
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND"
        page = playwright.chromium.launch(executable_path=BROWSER, args=[no_hosts]).new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda line: line.type == "error" and problems.append(line.text))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(index.as_uri())
        page.wait_for_selector("body.drawn")

        claim = page.locator("section").first.locator("tbody.claim").inner_text()
        for text in ("=<i>", "supported", "<i>Text</i>", "(val.acc=<b>)", "demo"):
            assert text in claim
        charts = page.locator(".chart > svg")
        assert charts.count() == 4
        cells, _, forest, _ = (charts.nth(place).text_content() for place in range(4))
        for level in LEVELS:
            assert f"val.acc={level} a['b']=0" in cells
        assert "val.acc: 50% vs <b>" in forest
        charts.first.locator("path[aria-roledescription=point]").first.hover()
        assert "val.acc=<b>" in page.locator("#vg-tooltip-element").inner_text()
        assert page.locator("body b, body i, body u, body em, body img").count() == 0

        links = page.eval_on_selector_all("figure a", "links => links.map(link => link.href)")
        files = {path.as_uri() for path in index.parent.rglob("*.*")} - {index.as_uri()}
        assert set(links) == files
    assert (problems, requests) == ([], [index.as_uri()])
    assert (index.parent / "claims.csv").read_text().splitlines()[1].startswith("'=<i>,supported,")
