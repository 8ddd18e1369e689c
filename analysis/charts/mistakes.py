"""What each cell took for what, and its worst errors, wherever predictions were kept."""

import base64
from collections import Counter, defaultdict
from collections.abc import Iterator

import altair as alt
import polars as pl

from analysis.charts.theme import drawing, heading, themed
from analysis.exhibits import Plot, file_name
from analysis.results import Results
from study.store.housekeeping.privacy import masked
from study.store.manifest import cell_name

METRICS_DRAWN, MATRICES_DRAWN, SHEET_ROWS, CLASSES_DRAWN = 4, 6, 12, 30
SIDE = 84
OTHERS = "(all others)"


def mistake_figures(results: Results) -> Iterator[Plot]:
    kinds = [
        ("confusion", "predictions", MATRICES_DRAWN, _matrices, "Confusion"),
        ("mistakes", "errors", SHEET_ROWS, _sheet, "The worst errors"),
    ]
    for kind, attachment, most, draw, title in kinds:
        by_metric = _attached(results, attachment, most)
        for place, (metric, frames) in enumerate([*by_metric.items()][:METRICS_DRAWN], 1):
            chart, note = draw(frames)
            origin = "From each cell's first seed."
            if len(frames) == most < len(results.manifest.cells):
                origin += f" The first {most} cells."
            if len(by_metric) > METRICS_DRAWN:
                origin += f" The first {METRICS_DRAWN} of {len(by_metric)} metrics are drawn."
            chart = themed(chart, f"{title} in {metric}", results.origin, f"{origin} {note}")
            yield Plot(file_name(kind, place, metric), chart)


def _attached(results: Results, name: str, most: int) -> dict[str, dict[str, pl.DataFrame]]:
    """By metric and cell. A probe that was followed gives those of the selected epoch."""
    found: dict[str, dict[str, pl.DataFrame]] = defaultdict(dict)
    for cell in results.manifest.cells:
        for evaluation, record in results.records(cell, cell.first_seed).items():
            if len(found.get(evaluation or "", ())) == most:
                continue
            frame = results.attachment(record, name)
            if frame is None or not _is_ours(frame, name):
                continue
            parts = {(evaluation or "the training",): frame}
            if {"metric", "epoch"} <= {*frame.columns}:
                epoch = results.catalog.selected_epoch(record, results.manifest.rule(cell))
                parts = frame.filter(frame["epoch"] == epoch).partition_by("metric", as_dict=True)
            for (metric,), part in parts.items():
                if len(found[metric]) < most:
                    found[metric][cell_name(cell.levels) or "baseline"] = part
    return found


def _is_ours(frame: pl.DataFrame, name: str) -> bool:
    """A user's own trial may attach anything under these names."""
    sheet = {"picture", "label_name", "predicted_name", "confidence"}
    return (sheet if name == "errors" else {"label", "predicted"}) <= {*frame.columns}


def _matrices(frames: dict[str, pl.DataFrame]) -> tuple[alt.ConcatChart, str]:
    panels, pooled = [], False
    for cell, frame in frames.items():
        # Predictions that 0.1.0 kept have numbers alone.
        labels, answers = (
            frame.get_column(f"{column}_name", default=frame[column]).cast(pl.String).to_list()
            for column in ("label", "predicted")
        )
        numbers = [*frame["label"], *frame["predicted"]]
        classes = [
            *dict.fromkeys(n for _, n in sorted(zip(numbers, labels + answers, strict=True)))
        ]
        pairs = list(zip(labels, answers, strict=True))
        if len(classes) > CLASSES_DRAWN:
            wrong = Counter(name for pair in pairs if pair[0] != pair[1] for name in pair)
            kept = set(sorted(classes, key=lambda name: -wrong[name])[: CLASSES_DRAWN - 1])
            classes, pooled = [*(name for name in classes if name in kept), OTHERS], True
            pairs = [(a if a in kept else OTHERS, b if b in kept else OTHERS) for a, b in pairs]
        sizes = Counter(label for label, _ in pairs)
        rows = [
            {"cell": cell, "label": a, "predicted": b, "pictures": n, "share": 100 * n / sizes[a]}
            for (a, b), n in Counter(pairs).items()
        ]
        base = drawing(rows).encode(
            alt.X("predicted:N", title="Predicted").scale(domain=classes).axis(labelLimit=110),
            alt.Y("label:N", title="Class").scale(domain=classes).axis(labelLimit=110),
            tooltip=["label:N", "predicted:N", "pictures:Q", alt.Tooltip("share:Q", format=".1f")],
        )
        shade = alt.Color("share:Q", title="Of the class (%)").scale(
            scheme="blues", domain=[0, 100]
        )
        ink = alt.condition("datum.share > 55", alt.value("white"), alt.value("black"))
        counts = base.mark_text(fontSize=9).encode(text="pictures:Q", color=ink)
        panel = base.mark_rect().encode(shade) + counts
        panels.append(
            panel.properties(title=heading(cell), width=alt.Step(24), height=alt.Step(18))
        )
    note = "Each number counts pictures." + " The most confused classes are named." * pooled
    return alt.concat(*panels, columns=2 if len(classes) <= 16 else 1), note


def _sheet(frames: dict[str, pl.DataFrame]) -> tuple[alt.VConcatChart, str]:
    strips = []
    for cell, frame in frames.items():
        rows = [
            {
                "cell": cell,
                "rank": rank,
                "file": masked(error.get("file")),
                "confidence": error["confidence"],
                "label": error["label_name"],
                "predicted": error["predicted_name"],
                "_url": _address(error["picture"]),
                "_caption": f"{error['label_name']}\nas {error['predicted_name']}",
            }
            for rank, error in enumerate(frame.to_dicts(), 1)
        ]
        tips = [alt.Tooltip(f"{name}:N") for name in ("file", "label", "predicted")]
        tips.append(alt.Tooltip("confidence:Q", format=".3f"))
        base = drawing(rows).encode(alt.X("rank:O", axis=None), tooltip=tips)
        pictures = base.mark_image(width=SIDE, height=SIDE, baseline="top", y=0, smooth=False)
        captions = base.mark_text(y=SIDE + 12, fontSize=10, limit=SIDE + 4, lineBreak="\n")
        strip = pictures.encode(url="_url:N") + captions.encode(text="_caption:N")
        strips.append(strip.properties(title=heading(cell), width=alt.Step(SIDE + 8), height=SIDE))
    return alt.vconcat(*strips), "The wrong answers that it was surest of. The CSV names the files."


def _address(picture: bytes) -> str:
    kind = "png" if picture.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(picture).decode()}"
