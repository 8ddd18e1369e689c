"""The manual's scoreboards, tables and figures, from docs/results."""

import io
from dataclasses import replace
from functools import cache
from pathlib import Path

import vl_convert
from PIL import Image

from analysis.exhibits import Exhibit, Plot, Table
from analysis.folder import Folder, ReportedVerdict
from analysis.papers import bundled_papers
from analysis.scoreboard import tally
from analysis.sections import chosen_exhibits
from analysis.writing.engine import PNG_SCALE
from analysis.writing.tables import as_markdown
from study.stats.rounding import number, with_interval

RESULTS = Path(__file__).parent / "results"
MEASURED = {
    "H1": (3, "Negatives read, after training with them less without"),
    "H1-cifar10-jpeg": (0, "Regular accuracy, with negatives less without; it must be within 5"),
    "H2": (0, "Accuracy on shifted labels, less on regular ones"),
    "H3": (0, "Negatives read, sVGG less MLP-1"),
    "H4": (4, "Softmax's training accuracy"),
    "H5": (0, "The tenth's negatives read, case 2 less case 1"),
    "H6": (0, "That gain, with less without"),
    "H7": (1, "The tenth's negatives read by MLP-2"),
    "H8": (0, "Those read with L2, less without; it must be within 5"),
    "H9": (0, "The correlation, case 2 less case 1"),
    "H10": (0, "Negatives of 8 and 9 read, eight classes less four"),
    "H11": (0, "Negatives read, with pairs under 20 labels less without"),
    "H12": (1, "Negatives read, with 10,000 pairs less none"),
    "H12-ten": (0, "Negatives read, with no pairs less with ten"),
    "H13": (0, "Negatives read, with random pairs less none; it must be within 10"),
    "H14": (0, "Negatives of the noise read"),
    "H15": (1, "Negatives read, from shifted pairs less from scratch; it must be within 10"),
    "H16": (1, "The final KL divergence, shifted pairs less pairs"),
    "H17": (0, "Negatives read, adding less starting"),
    "Q1": (0, "Shape over texture accuracy, artifacts over animals"),
    "Q2": (0, "Shape over texture accuracy, on animals"),
    "Q3": (0, "Shape over texture accuracy, corrupted over clean"),
    "Q4": (0, "Accuracy, P4 less P8"),
    "Q5": (3, "The ViT's bias, animals less artifacts"),
    "Q6": (0, "Error, trained on shape less on texture"),
    "Q7": (6, "mCE, AugMix less STAR"),
    "Q8": (0, "mCE, heads trained alike less STAR"),
    "Q9": (0, "Error, shape head less texture head"),
    "Q10-attack": (0, "Accuracy under FGSM, STAR less vanilla"),
    "Q10-style": (0, "Accuracy on the other styles, STAR less vanilla"),
    "Q10-dataset": (0, "Accuracy on the other set, STAR less vanilla"),
    "A1": (0, "Shape bias, without crops less with"),
    "A2": (0, "Shape bias, with these changes less without"),
    "S1": (1, "Conflicts read, at strength 0.9 less at 0.99"),
    "S2": (0, "Conflicts answered by the tint"),
    "S3": (0, "Conflicts read, with balancing less without"),
    "S4": (0, "Conflicts read, with GroupDRO less without"),
    "S5": (0, "Conflicts read, after retraining less before"),
    **dict.fromkeys(["M1", "M2", "M3"], (0, "Test accuracy")),
}
"""The contrast that stands for each claim, by its place in the rule, and what it measures."""


@cache
def folder() -> Folder:
    return Folder(RESULTS)


@cache
def exhibits(study: str) -> dict[str, Exhibit]:
    (results,) = folder().studies([study], "laptop")
    figures = results.manifest.figures or {}
    drawn = (chosen_exhibits(name, figures[name], results, lambda other: None) for name in figures)
    return {exhibit.name: exhibit for group in drawn for exhibit in group}


def verdicts(paper: str) -> list[ReportedVerdict]:
    """On the paper's own claims. Our follow-ups are not counted with them."""
    return [
        verdict for verdict in _all_verdicts() if verdict.study in bundled_papers()[paper].spaces
    ]


def scoreboard(paper: str) -> str:
    return f"**{tally(verdicts(paper))}.**\n\n{_board(verdicts(paper))}"


def judged(*studies: str) -> str:
    return _board([verdict for verdict in _all_verdicts() if verdict.study in studies])


def table(study: str, name: str, *prefixes: str) -> str:
    """With its title. Given `prefixes`, only the columns whose headings start with one."""
    found = exhibits(study)[name]
    assert isinstance(found, Table)
    columns = [name for name in found.frame.columns if name.startswith(prefixes or "")]
    return as_markdown(replace(found, frame=found.frame[columns], notes=[])).rstrip()


def grid(study: str, name: str, *prefixes: str) -> str:
    return table(study, name, *prefixes).partition("\n\n")[2]


def draw(path: Path) -> None:
    """`path` ends in STUDY/FIGURE.png. A palette makes the file a third as large."""
    figure = exhibits(path.parent.name)[path.stem]
    assert isinstance(figure, Plot)
    picture = Image.open(io.BytesIO(vl_convert.vegalite_to_png(figure.json, scale=PNG_SCALE)))
    path.parent.mkdir(exist_ok=True)
    picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


@cache
def _all_verdicts() -> list[ReportedVerdict]:
    return folder().verdicts([], "laptop")


def _board(shown: list[ReportedVerdict]) -> str:
    headings = ["Id", "Claim", "Verdict", "Measured", "Ours", "Paper", "Seeds that agree"]
    rows = ([v.id, v.text, f"**{v.word}**", *_measured(v)] for v in shown)
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, ["---"] * len(headings), *rows])


def _measured(verdict: ReportedVerdict) -> list[str]:
    if verdict.word == "not run":
        return [""] * 4
    place, what = MEASURED.get(verdict.id) or MEASURED[verdict.id.partition("-")[0]]
    finding, contrasts = verdict.findings[place], len(verdict.findings)
    assert finding.interval and finding.word == verdict.word, f"Choose another for {verdict.id}."
    percent = verdict.percent and not finding.contrast.ratio
    return [
        what if contrasts == 1 else f"{what} (1 of {contrasts})",
        with_interval(finding.interval, percent),
        "" if finding.paper is None else number(finding.paper, percent),
        finding.agreement,
    ]
