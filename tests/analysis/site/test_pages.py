import csv
import math
import re
import shlex
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from analysis import report
from tests.analysis.test_figures import DIVERGING

LEVELS = ["<b>", "50%", "=1+1", "</script><img src=x onerror=alert(1)>", "a\0b", "long" * 30]
ODD = f"""
@dataclass(frozen=True)
class Config:
    size: int

def train(config, trial):
    for epoch in (1, 2):
        odd = epoch * config.size + trial.seed**2 * config.size**2
        trial.report(epoch, {{"../<u>.x": odd, "huge": 1.7e308 - 1e306 * (trial.seed + epoch)}})

first, second = (Score("../<u>.x", {{"val.acc": level}}) for level in ["<b>", "50%"])
space = Space(
    train,
    lambda levels, scale: Config(len(levels["val.acc"]) + levels["*"] + 2 * levels["^a.*$"]),
    grid({{"val.acc": {LEVELS}, "*": [0, 1], "^a.*$": [0, 1]}}),
    seeds=2,
    claims=[Claim("=<i>", "<i>Text</i>", [first.within(1, of=second)])],
)
"""
PAPER = """
@dataclass(frozen=True)
class Config:
    size: int

def train(config, trial):
    trial.report(1, {{"loss": config.size}})

rule = [Score("loss", {{"size": 2}}) > Score("loss", {{"size": 1}})]
space = Space(
    train,
    lambda levels, scale: Config(levels["size"]),
    grid(size=[1, 2]),
    paper=Paper("{name}"),
    claims=[Claim(f"{name}{{number}}", "Larger loses more", rule) for number in range({claims})],
)
"""


@pytest.fixture
def overview(widths, reader):
    return reader.open(widths.results / "report/index.html")


@pytest.fixture
def study(widths, reader):
    """Opened past its figures, each of which would be drawn as it came into view."""
    return reader.open((widths.results / "report/widths/demo/index.html").as_uri() + "#curves")


def test_the_overview_names_the_paper_and_says_what_each_claim_found(overview):
    paper = overview.inner_text(".paper")
    for text in ("Widths 2026", "On widths", "Does width help?", "1 supported, 1 contradicted"):
        assert text in paper
    wider, narrower = overview.locator(".claim").all_inner_texts()
    for text in (
        "Accuracy at depth=1 start=cold: 67.0% at width=4, against 20.5% at width=1.",
        "Difference, first less second",
        "46.5 points (95% interval 42.8 to 50.2, over seeds)",
        "40.0 points (from 90.0%, 50.0%)",
        "45.0, 46.5, 48.0",
        "Seeds that agree\n3 of 3",
    ):
        assert text in wider
    assert narrower.split("\n\n")[1] == (
        "Of its 2 comparisons, which must all hold: 1 contradicted, 1 supported."
    )
    # It does not ask for per cent, but W1 does, of the same metric.
    assert "needs a wider interval, of 97.5%. That one, \N{MINUS SIGN}17.3 to" in narrower


def test_the_paper_with_most_claims_comes_first(lab, reader):
    for name, claims in [("Able", 1), ("Baker", 2), ("Absent", 0)]:
        lab.write(f"{name.lower()}.py", PAPER.format(name=name, claims=claims))
        lab.launch(f"{name.lower()}.py", "--inline")
    report.main(results=str(lab.results))
    page = reader.open(lab.results / "report/index.html")
    assert page.locator(".paper h2").all_inner_texts() == ["Baker", "Able", "Absent"]
    page.fill("#claims-search", "baker")
    assert page.locator(":is(.claim, .studies li):visible").count() == 2 + 1
    page.fill("#claims-search", "absent")
    assert page.locator(":is(.claim, .studies a):visible").all_inner_texts() == ["absent"]
    page.fill("#claims-search", "")
    assert "Loss: 2 at size=2, against 1 at size=1." in page.locator(".claim").first.inner_text()


def test_claims_are_filtered_and_followed_by_keyboard(overview, reader):
    shown = overview.locator(".claim:visible h4")
    reader.type("#claims-search", "narrower")
    expect(shown).to_have_text(["contradicted W2: Narrower is better"])
    reader.type("#claims-verdict", "supp")
    expect(overview.locator("#claims-count")).to_have_text("0 of 2 shown")
    overview.fill("#claims-search", "")
    expect(shown).to_have_text(["supported W1: Wider is better"])
    reader.press(".claim a[href*='#exhibit']", "Enter")
    overview.wait_for_url("**/widths/demo/*")
    expect(reader.drawn().locator("figure:target")).to_be_in_viewport()
    assert "accuracy" in overview.get_attribute("figure:target", "id")


def test_a_claim_leads_to_its_own_trials(overview, reader):
    overview.locator(".claim").first.get_by_text("Trials").click()
    reader.drawn()
    found = [(row["width"], row["depth"], row["start"]) for row in reader.rows("trials")]
    assert found == [("1", "1", "cold")] * 3 + [("4", "1", "cold")] * 3


def points(page):
    labels = "marks => marks.map(mark => mark.getAttribute('aria-label'))"
    found = page.eval_on_selector_all("#curves-chart [aria-roledescription=circle]", labels)
    return [dict(part.split(": ") for part in label.split("; ")) for label in found]


def test_a_mean_curve_ends_where_a_seed_diverges(lab, reader):
    lab.write("a.py", DIVERGING.replace("figures=figures", "figures={'t': figures['table']}"))
    lab.run("a.py")
    report.main(results=str(lab.results))
    page = reader.open(lab.results / "report/a/demo/index.html")
    expect(page.locator("#curves-chart [aria-roledescription=circle]")).to_have_count(5)
    marked = [point["Epoch"] for point in points(page) if "† 4 diverged" in point["line"]]
    assert marked == ["1"]
    page.fill("#trials-search", "width=32 seed=0")
    page.click("#trials-rows td button")
    expect(page.locator("#trial")).to_contain_text("It diverged at epoch 2")


def test_curves_are_filtered_and_isolated_and_go_on_from_their_stage(study, reader):
    reader.type("#curves select[data-factor='\"start\"']", "warm")
    expect(study.locator("#curves-legend button")).to_have_count(6)
    reader.press("#curves-line-5", "Enter")
    expect(study.locator("#curves-line-5")).to_be_focused()
    expect(study.locator("#curves-chart [aria-roledescription=circle]")).to_have_count(6)
    assert {point["line"] for point in points(study)} == {"width=2 depth=1 start=warm"}
    assert [(point["Epoch"], point["mean"]) for point in points(study)] == [
        *[("1", "0"), ("2", "0"), ("3", "0")],
        *[("4", "16"), ("5", "26"), ("6", "36")],
    ]
    study.select_option("#curves-metric", "loss")
    expect(study.locator("#curves-chart .role-title")).to_contain_text("loss")
    assert [point["mean"] for point in points(study)] == ["1", "0.5", "0.3333"] * 2
    chart, legend = (
        study.locator(part).bounding_box() for part in ("#curves-chart svg", ".legend")
    )
    assert chart["y"] + chart["height"] <= legend["y"]


def colours(page, number):
    """Of each line that is drawn, once there are that many."""
    expect(page.locator("#curves-chart .mark-line path[stroke-dasharray]")).to_have_count(number)
    circles = page.locator("#curves-chart [aria-roledescription=circle]")
    fills = circles.evaluate_all("marks => marks.map(mark => mark.getAttribute('fill'))")
    return {point["line"]: fill for point, fill in zip(points(page), fills, strict=True)}


def test_any_lines_share_a_chart_and_keep_their_colours(study):
    usual = colours(study, 8)
    study.click("#curves-line-2")
    ((third, colour),) = colours(study, 1).items()
    assert colour == usual[third]
    study.click("#curves-next")
    study.click("#curves-line-10")
    both = colours(study, 2)
    assert both.pop(third) == colour and colour not in both.values()
    study.click("#curves-line-2")
    assert colours(study, 1) == both
    study.click("#curves-clear")
    assert len(colours(study, 4)) == 4


def test_a_log_scale_spaces_ratios_evenly_and_says_what_it_leaves_out(study):
    study.click("#curves-line-1")
    study.select_option("#curves-scale", "log")
    expect(study.locator("#curves-chart")).to_contain_text("Values of 0 or less are not drawn")
    circles = study.locator("#curves-chart [aria-roledescription=circle]").all()
    low, middle, high = (circle.bounding_box()["y"] for circle in circles)
    a, b, c = (math.log(float(point["mean"])) for point in points(study))
    assert (middle - low) / (high - low) == pytest.approx((b - a) / (c - a), abs=0.005)


def test_the_address_holds_the_filters_and_the_open_trial(study, reader):
    study.click("#curves-line-3")
    study.select_option("#curves-metric", "loss")
    study.select_option("#trials select[data-factor='\"width\"']", index=2)
    study.fill("#trials-search", "seed=1")
    study.click("#trials-by-7")
    study.locator("#trials-rows td button").nth(1).click()
    seen = reader.rows("trials"), study.inner_text("#trial"), colours(study, 1), points(study)
    address = study.url
    study.goto("about:blank")
    reader.open(address)
    assert (
        reader.rows("trials"),
        study.inner_text("#trial"),
        colours(study, 1),
        points(study),
    ) == seen
    expect(study.locator("#trial")).to_be_in_viewport()


def test_all_trials_are_sorted_searched_and_paged_by_keyboard(study, reader):
    expect(study.locator("#trials-count")).to_have_text("Trials 1 to 25 of 39")
    reader.press("#trials-by-7", "Enter", "Enter")
    first = reader.rows("trials")
    reader.press("#trials-next", "Space")
    scores = [row["accuracy (%)"] for row in first + reader.rows("trials")]
    assert scores[-2:] == ["", ""]
    assert len(scores) == 39
    assert list(map(float, scores[:-2])) == sorted(map(float, scores[:-2]), reverse=True)
    study.fill("#trials-search", "failed start=cold")
    assert [(row["width"], row["seed"]) for row in reader.rows("trials")] == [("4", "2")]


def test_a_trial_shows_its_numbers_its_log_and_a_command_that_works(study, reader, widths):
    reader.type("#trials-search", "width=2 depth=1 start=cold seed=0")
    reader.press("#trials-rows td button", "Enter")
    assert re.search(r"accuracy \(%\)\s+35\b", study.inner_text("#trial"))
    expect(study.frame_locator("#trial iframe").locator("body")).to_contain_text("2 <b>é</b>")
    command, config = study.locator("#trial pre").all_inner_texts()
    assert '"width": 2' in config
    for text in ("Numbers at the selected epoch, 3", "DIR stands for"):
        assert text in study.inner_text("#trial")
    command = re.sub(r"DIR-\w+", str(widths.folder), command)
    assert "value for value" in widths.command(*shlex.split(command)[2:], "--inline")
    study.evaluate(
        "addEventListener('keydown', (key) => (window.cancelled = key.defaultPrevented))"
    )
    study.keyboard.press("Control+c")
    assert study.evaluate("cancelled") is False
    study.keyboard.press("Escape")
    expect(study.locator("#trials-rows td button")).to_be_focused()

    study.fill("#trials-search", "failed start=cold")
    study.click("#trials-rows td button")
    expect(study.locator("#trial")).to_contain_text("out of <i>luck</i>")
    expect(study.locator("#trial")).to_contain_text("--retry-failed")


def test_effects_sort_by_size_and_figures_have_four_files_and_tooltips(study, reader, widths):
    rows = reader.rows("exhibit-effects1-accuracy-table")
    sizes = [abs(float(row["estimate (points)"].replace("\N{MINUS SIGN}", "-"))) for row in rows]
    assert sizes == sorted(sizes, reverse=True) and rows[0]["contrast"].startswith("4")
    links = study.eval_on_selector_all("figure a", "links => links.map(link => link.href)")
    linked = {Path(unquote(urlsplit(link).path)) for link in links}
    folder = widths.results / "report/widths/demo"
    assert linked == set(folder.glob("[!.]*.*")) - {folder / "index.html"}
    for svg in folder.glob("*.svg"):
        assert {svg.with_suffix(suffix) for suffix in (".png", ".pdf", ".csv")} <= linked
    with next(folder.glob("metric*accuracy.csv")).open() as file:
        assert "35.0" in {text for row in csv.reader(file) for text in row}
    study.locator(".chart").first.scroll_into_view_if_needed()
    study.locator(".chart svg path[aria-roledescription=point]").first.hover(force=True)
    expect(study.locator("#vg-tooltip-element")).to_contain_text("width=1")


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_cut_off(widths, reader, width):
    reader.page.set_viewport_size({"width": width, "height": 800})
    reader.open(widths.results / "report/index.html")
    assert reader.cut_off() == []
    reader.open(widths.results / "report/widths/demo/index.html").click("#trials-rows td button")
    assert reader.cut_off() == []
    reader.page.locator(".chart").first.scroll_into_view_if_needed()
    labels = reader.page.locator(".chart .role-axis-label text")
    labels.first.wait_for()
    assert labels.first.evaluate("text => text.getScreenCTM().a * 11") > 9


def test_users_text_stays_text(lab, reader, monkeypatch):
    monkeypatch.setattr("analysis.charts.effects.INTERACTIONS_DRAWN", 2)
    lab.write("a.py", ODD)
    lab.run("a.py", name="<em> #1, w=1")
    report.main(results=str(lab.results))
    reader.page.set_viewport_size({"width": 390, "height": 800})
    page = reader.open(lab.results / "report/index.html")
    markup = page.locator("#page :is(b, i, u, img[src=x]), #page em:not(#key em)")
    for text in ("=<i>", "supported", "<i>Text</i>", "val.acc=<b>"):
        assert text in page.inner_text(".claim")
    assert (markup.count(), reader.cut_off()) == (0, [])

    page.fill("#claims-search", "<em> #1, w=1")
    expect(page.locator(".claim")).to_be_visible()
    page.get_by_role("link", name="<em> #1").click()
    reader.drawn()
    assert (markup.count(), reader.cut_off()) == (0, [])
    assert page.locator(".undrawn").all_inner_texts() == []
    drawn = page.locator(".chart svg").first.text_content()
    for place, level in enumerate(LEVELS[:5], 1):
        shown = level.replace("\0", "[U+0000]")
        assert f"val.acc={shown} *=0 ^a.*$=0" in drawn
        page.select_option("#trials select[data-factor*='val.acc']", index=place)
        assert [row["val.acc"] for row in reader.rows("trials")] == [shown] * 8
    assert {float(row["huge (in units of 1e+300)"]) for row in reader.rows("trials")} == {
        1.68e8,
        1.67e8,
    }
    claims = (lab.results / "report/claims.csv").read_text()
    assert claims.splitlines()[1].startswith("'=<i>,supported,")
