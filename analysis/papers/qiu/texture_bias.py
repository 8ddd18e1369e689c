"""Figure 3 and Table 6."""

from collections.abc import Iterator

from analysis.charts.dots import Dot
from analysis.charts.entries import Entry, table_of
from analysis.charts.images import Tile, image_grid
from analysis.charts.theme import heading
from analysis.exhibits import Figure, Table
from analysis.papers.accuracies import accuracy_figure
from analysis.papers.references import cited
from analysis.results import Results
from study.store.manifest import Cell

TESTS = {"bias": "Clean", "corrupted_bias": "Corrupted"}
GROUPS = ("animals", "artifacts")
UNDEFINED = "A bias is undefined if any seed has fewer usable answers than guessing would give."


def figure_3(results: Results) -> Figure:
    dots = []
    for cell, group, images, metric, paper in _entries(results):
        axis = f"Texture bias, {images.lower()} (%)"
        dots.append(Dot(f"{_name(cell)}: {group}", axis, results.values(cell, metric), paper))
    shown = results.attached("conflicts", "stimuli", {"architecture": "ResNet", "classes": "all"})
    tiles = [Tile(f"{row['pair']}; answer: {row['answer']}", row["role"], row) for row in shown]
    panels = []
    if tiles:
        grid = image_grid(tiles, list(dict.fromkeys(tile.column for tile in tiles)), None, side=88)
        panels.append(grid.properties(title=heading("Two stimuli, with a ResNet's answers")))
    title = "Figure 3. How often an answer follows the texture, when cues conflict"
    note = f"{UNDEFINED} The pictures are CC0 photographs, and the answers are those of seed 0."
    return accuracy_figure("figure3", title, results, dots, panels, note)


def table_6(results: Results) -> Table:
    rows = []
    for cell, group, images, metric, paper in _entries(results):
        values, usable = results.values(cell, metric), results.values(cell, f"{metric}_usable")
        counts = ", ".join(f"{count:.0f}" for count in usable.values())
        rows.append(
            {
                "Model": _name(cell),
                "Stimuli": group,
                "Images": images,
                "Texture bias": Entry(values, paper),
                "Usable share": Entry(results.values(cell, f"{metric}_usable_share")),
                "Usable answers, by seed": Entry(usable, percent=False, printed=counts),
            }
        )
    return table_of("table6", "Table 6. Texture bias", results, rows, UNDEFINED)


def _entries(results: Results) -> Iterator[tuple[Cell, str, str, str, float | None]]:
    for cell in results.manifest.cells:
        trained, family = cell.levels["classes"], cell.levels["architecture"]
        for group in (group for group in GROUPS if trained in (group, "all")):
            for metric, images in TESTS.items():
                paper = cited(results, "qiu", metric, family, group) if trained == "all" else None
                yield cell, group, images, f"{metric}/{group}", paper


def _name(cell: Cell) -> str:
    return f"{cell.levels['architecture']} trained on {cell.levels['classes']}"
