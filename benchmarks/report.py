"""How long the published report takes to build and rebuild, and how soon its pages can be used.

    python -m benchmarks.report

It needs Chromium on the PATH.
"""

import shutil
import tempfile
import time
from pathlib import Path
from urllib.parse import unquote, urlsplit

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.spread import spread
from benchmarks.timing import SPACES, timed

PUBLISHED = Path(__file__).parents[1] / "docs" / "results"
ROUNDS = 3
ACTIONS = {
    "sort": "byId('trials-by-4').click()",
    "next page": "byId('trials-next').click()",
    "search": "byId('trials-search').value += 'seed=1 ';"
    "byId('trials-search').dispatchEvent(new Event('input', {bubbles: true}))",
    "open a trial": "document.querySelector('#trials-rows td button').click()",
}
UNTIL_PAINTED = """async () => {{
  const began = performance.now();
  {};
  await new Promise((resume) => requestAnimationFrame(() => setTimeout(resume)));
  return (performance.now() - began) / 1000;
}}"""


def opened(browser: Browser, path: Path) -> tuple[Page, float, int]:
    """With the seconds until its controls work and the charts in view are drawn, and its bytes."""
    page, files = browser.new_page(viewport={"width": 1280, "height": 800}), set()
    page.on("request", lambda request: files.add(urlsplit(request.url)))
    began = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_selector("body.drawn")
    seconds = time.perf_counter() - began
    return (
        page,
        seconds,
        sum(Path(unquote(url.path)).stat().st_size for url in files if url.scheme == "file"),
    )


def opening(browser: Browser, path: Path) -> None:
    seconds = []
    for _ in range(ROUNDS):
        page, took, size = opened(browser, path)
        seconds.append(took)
        page.close()
    print(f"{'/'.join(path.parts[-3:])}: {spread(seconds, 2)} s, {size / 1e6:.2f} MB", flush=True)


def build(name: str, results: Path, out: Path, rounds: int = 1) -> None:
    def figures() -> set[tuple[Path, int]]:
        return {(path, path.stat().st_mtime_ns) for path in out.rglob("*.svg")}

    before, command = figures(), ["-m", "analysis.report", "--results", results, "--out", out]
    seconds = [timed(*command).seconds for _ in range(rounds)]
    drawn = f"drawing {len(figures() - before)} of {len(figures())} figures"
    print(f"{name}: {spread(seconds, 1) if rounds > 1 else f'{seconds[0]:.1f}'} s, {drawn}")


def main(folder: Path, browser: Browser) -> None:
    results, site = Path(shutil.copytree(PUBLISHED, folder / "results")), folder / "site"
    build("The first build", results, site)
    build("With nothing changed", results, site, ROUNDS)
    for path in [site / "index.html", *sorted(site.glob("*/*/index.html"))]:
        opening(browser, path)
    whole = sum(path.stat().st_size for path in [site / "index.html", *site.glob("assets/*.svg")])
    print(f"The overview with all of its charts: {whole / 1e6:.2f} MB")

    launch = ["-m", "study.launch", SPACES / "empty.py", "--inline", "--results", results]
    timed(*launch, EMPTY_TRIALS="10000")
    build("After adding a study of 10,000 trials", results, site)
    build("With nothing changed", results, site, ROUNDS)
    opening(browser, large := site / "empty/demo/index.html")
    page = opened(browser, large)[0]
    for name, action in ACTIONS.items():
        seconds = [page.evaluate(UNTIL_PAINTED.format(action)) for _ in range(ROUNDS)]
        print(f"  {name}: {spread(seconds, 2)} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        main(Path(scratch), playwright.chromium.launch(executable_path=shutil.which("chromium")))
