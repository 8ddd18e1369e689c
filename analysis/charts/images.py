"""Small stored images, laid out in rows and columns."""

import base64
import io
import math
from typing import Any

import altair as alt
import numpy as np
from PIL import Image, ImageOps

from analysis.charts.theme import Row, drawing, heading
from analysis.results import Results
from study.spec.errors import Mistake, unknown
from study.spec.figures import Figure, Pictures, worded

FRAME = "#999999"


def sheet(pictures: Pictures, figure: Figure, results: Results) -> alt.Chart | None:
    """None until a trial has attached them."""
    if not (stored := _stored(pictures, results)):
        return None

    def named(image: Row, *columns: str) -> str:
        values = ((name, None if image[name] == "" else image[name]) for name in columns)
        names = (worded(figure.labels, n, v, "" if v is None else "{}") for n, v in values)
        return ", ".join(filter(None, names))

    across, side = pictures.columns, pictures.side
    rows = list(dict.fromkeys(named(image, *pictures.rows) for image in stored))
    if all(type(image[across]) is int for image in stored):
        stored.sort(key=lambda image: image[across])
    tiles = [
        {"row": named(i, *pictures.rows), "column": named(i, across), "_url": _url(i, side)}
        for i in stored
    ]
    bare: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 4}
    top = alt.Axis(orient="top", labelAngle=0, titlePadding=4, **bare)
    grid = (
        drawing(tiles)
        .mark_image(width=side, height=side)
        .encode(
            alt.X("column:N", title=figure.labels.get(across, across), axis=top, sort=None),
            alt.Y("row:N", title=None, axis=alt.Axis(**bare)).scale(domain=rows),
            url="_url:N",
            tooltip=["row:N", "column:N"],
        )
    )
    step = alt.Step(side + 3)
    return grid.properties(width=step, height=step, title=heading(pictures.title))


def _stored(pictures: Pictures, results: Results) -> list[Row]:
    given = pictures.evaluation
    stored = [
        {"evaluation": name, **image}
        for name in ([given] if isinstance(given, str | None) else given)
        for image in results.attached(pictures.attachment, name, pictures.levels)
    ]
    if not stored and results.finished and results.cells(pictures.levels):
        owner = given or "the training"
        raise Mistake(f"No trial has the attachment {pictures.attachment!r} of {owner}.")
    needed = (*pictures.rows, pictures.columns, "height", "width", "pixels")
    if absent := [(name, image) for image in stored for name in needed if name not in image]:
        raise unknown(f"column of {pictures.attachment}", *absent[0])
    return stored


def _url(stored: Row, shown: int) -> str:
    """Viewers blur a small image as they enlarge it, so it is enlarged here, pixel for pixel."""
    height, width = stored["height"], stored["width"]
    pixels = np.frombuffer(stored["pixels"], np.uint8).reshape(height, width, -1)
    image = Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[:, :, 0])
    times = math.ceil(2 * shown / width)
    image = image.resize((width * times, height * times), Image.Resampling.NEAREST)
    buffer = io.BytesIO()
    ImageOps.expand(image, 2, FRAME).save(buffer, "png")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
