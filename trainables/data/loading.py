"""From parts to batches: held on the device if they fit, and otherwise streamed."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from study import Trial
from trainables.data.groups import Attributes, attributes_of
from trainables.data.parts import Part, Side
from trainables.data.pieces import Piece
from trainables.data.resident import ImageSet
from trainables.data.streamed import StreamedSet
from trainables.operations.base import Operation

Batches = ImageSet | StreamedSet
RESIDENT_BYTES = 2**30
# Sets of larger images soon outgrow memory, and take longer to train on than to decode.
RESIDENT_SIDE = 128
READ_AT_ONCE = 4096


def load_images(
    parts: Sequence[Part], side: Side, trial: Trial, cues: Sequence[Operation] = ()
) -> Batches:
    """The images of some parts, for a training loop of your own.

    They have `len`, `shape`, `labels`, `rows` (their places in the source), `attributes`
    (an array for each name), and `batches(size, order=None)`.
    """
    pieces = [piece_of(part, side, trial) for part in parts]
    return load_pieces(
        pieces, trial.device, cues, attributes_of(parts, side, trial.seed, trial.data)
    )


def piece_of(part: Part, side: Side, trial: Trial) -> Piece:
    name, rows = part.split(side, trial.data), part.draw(side, trial.seed, trial.data)
    split = part.source.open(trial.data)[name]
    labels = part.relabel(np.asarray(split.labels[rows], np.int64), trial.data)
    key = f"{trial.data[part.source].fingerprint} {name}"
    return Piece(split.images, key, rows, labels, tuple(part.operations), trial.code)


def is_streamed(count: int, shape: tuple[int, int, int]) -> bool:
    return count * math.prod(shape) > RESIDENT_BYTES or min(shape[1:]) > RESIDENT_SIDE


def load_pieces(
    pieces: Sequence[Piece],
    device: str,
    cues: Sequence[Operation] = (),
    attributes: Attributes | None = None,
) -> Batches:
    streamed = StreamedSet(pieces, cues, device, attributes)
    if is_streamed(len(streamed), streamed.shape):
        return streamed
    channels, *size = streamed.shape
    images, filled = (
        torch.empty(len(streamed), *size, channels, dtype=torch.uint8, device=device),
        0,
    )
    for piece in pieces:
        for start in range(0, len(piece.rows), READ_AT_ONCE):
            block = piece.read(slice(start, start + READ_AT_ONCE), cues, device)
            images[filled : filled + len(block)] = block
            filled += len(block)
    return ImageSet(images, streamed.labels, streamed.rows, streamed.attributes)
