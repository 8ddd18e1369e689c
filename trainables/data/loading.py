"""From parts to batches: held on the device if they fit, and otherwise streamed."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from study import Trial
from trainables.data.groups import Attributes, attributes_of
from trainables.data.parts import Part, Side
from trainables.data.pieces import Piece, version_of
from trainables.data.planted import Planted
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
    if isinstance(part.source, Planted):
        key += version_of(part.source.cue, trial.code)
    return Piece(split.images, key, rows, labels, tuple(part.operations), trial.code)


def is_streamed(count: int, shape: tuple[int, int, int]) -> bool:
    return count * math.prod(shape) > RESIDENT_BYTES or min(shape[1:]) > RESIDENT_SIDE


def load_pieces(
    pieces: Sequence[Piece],
    device: str,
    cues: Sequence[Operation] = (),
    attributes: Attributes | None = None,
) -> Batches:
    _, channels, height, width = pieces[0].images.shape
    shape = (sum(len(piece.rows) for piece in pieces), height, width, channels * (1 + len(cues)))
    if is_streamed(shape[0], (shape[3], height, width)):
        return StreamedSet(pieces, cues, device, attributes)
    images, filled = torch.empty(shape, dtype=torch.uint8, device=device), 0
    for piece in pieces:
        for start in range(0, len(piece.rows), READ_AT_ONCE):
            block = piece.read(slice(start, start + READ_AT_ONCE), cues, device)
            images[filled : filled + len(block)] = block
            filled += len(block)
    labels = np.concatenate([piece.labels for piece in pieces])
    rows = np.concatenate([piece.rows for piece in pieces])
    return ImageSet(images, torch.from_numpy(labels).to(device), rows, attributes or {})
