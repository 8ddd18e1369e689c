"""Small stored images, laid out in rows and columns."""

import base64
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import altair as alt
import numpy as np
from PIL import Image, ImageOps

from analysis.charts.theme import Row, drawing

FRAME = "#999999"


@dataclass(frozen=True)
class Tile:
    row: str
    column: str
    image: Row
    """A stored row with `height`, `width` and `pixels`."""


def image_grid(
    tiles: Sequence[Tile],
    columns: Sequence[str],
    column_title: str | None,
    side: int = 34,
    named_rows: bool = True,
) -> alt.Chart:
    rows = list(dict.fromkeys(tile.row for tile in tiles))
    bare: dict[str, Any] = {"ticks": False, "domain": False, "labelPadding": 4}
    top = alt.Axis(orient="top", labelAngle=0, titlePadding=4, **bare)
    return (
        drawing([{"row": t.row, "column": t.column, "_url": _url(t.image, side)} for t in tiles])
        .mark_image(width=side, height=side)
        .encode(
            alt.X("column:N", title=column_title, axis=top).scale(domain=list(columns)),
            alt.Y("row:N", title=None, axis=alt.Axis(labels=named_rows, **bare)).scale(domain=rows),
            url="_url:N",
            tooltip=["row:N", alt.Tooltip("column:N", title=column_title or "column")],
        )
        .properties(width=alt.Step(side + 3), height=alt.Step(side + 3))
    )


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
