"""A person with a browser, who notes every error and every request that leaves the machine."""

from pathlib import Path

CUT_OFF = """() => [...document.querySelectorAll("#page *")]
  .filter((element) => !element.closest(".wide, pre, svg") && element.checkVisibility())
  .filter((element) => element.getBoundingClientRect().right > innerWidth + 1)
  .map((element) => element.outerHTML.slice(0, 80))"""


class Reader:
    def __init__(self, page):
        self.page, self.problems = page, []
        page.set_default_timeout(30_000)
        page.on("pageerror", self.problems.append)
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on("request", self._check)

    def open(self, address):
        self.page.goto(address.as_uri() if isinstance(address, Path) else address)
        return self.drawn()

    def drawn(self):
        self.page.wait_for_selector("body.drawn")
        return self.page

    def tab_to(self, selector):
        for _ in range(200):
            self.page.keyboard.press("Tab")
            if self.page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(f"The keyboard never reaches {selector}")

    def press(self, selector, *keys):
        self.tab_to(selector)
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, selector, text):
        self.tab_to(selector)
        self.page.keyboard.type(text)

    def rows(self, listing):
        cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        headings, *rows = self.page.eval_on_selector_all(f"#{listing}-rows tr", cells)
        return [dict(zip(headings, row, strict=True)) for row in rows]

    def cut_off(self):
        return self.page.evaluate(CUT_OFF)

    def _check(self, request):
        if not request.url.startswith(("file:", "data:", "http://127.0.0.1:")):
            self.problems.append(request.url)
