"""A data set that is read from disk batch by batch."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from trainables.data.groups import Attributes
from trainables.data.pieces import Piece
from trainables.data.resident import as_pixels
from trainables.operations.base import Operation

BATCHES_AHEAD = 2


class StreamedSet:
    """Gives the very batches that an `ImageSet` of the same pieces would."""

    def __init__(
        self,
        pieces: Sequence[Piece],
        cues: Sequence[Operation],
        device: str,
        attributes: Attributes | None = None,
    ) -> None:
        self._pieces, self._cues, self.attributes = pieces, cues, attributes or {}
        self._starts = np.cumsum([0, *(len(piece.rows) for piece in pieces)])
        self._labels = torch.from_numpy(np.concatenate([piece.labels for piece in pieces]))
        self.labels = self._labels.to(device)
        self.rows = np.concatenate([piece.rows for piece in pieces])
        channels, height, width = pieces[0].images.shape[1:]
        self.shape = channels * (1 + len(cues)), height, width

    def __len__(self) -> int:
        return len(self.labels)

    def batches(self, size: int, order: Tensor | None = None) -> Iterator[tuple[Tensor, Tensor]]:
        places = np.arange(len(self)) if order is None else order.cpu().numpy()
        threads = (torch.get_num_threads(),)
        with ThreadPoolExecutor(BATCHES_AHEAD, "reader", torch.set_num_threads, threads) as pool:
            starts = range(0, len(places), size)
            asked = (pool.submit(self._pinned, places[start : start + size]) for start in starts)
            ahead = deque(islice(asked, BATCHES_AHEAD))
            while ahead:
                ahead.extend(islice(asked, 1))
                batch = ahead.popleft().result()
                images, labels = (t.to(self.labels.device, non_blocking=True) for t in batch)
                yield as_pixels(images), labels

    def read(self, places: np.ndarray) -> tuple[Tensor, Tensor]:
        owners = np.searchsorted(self._starts, places, side="right") - 1
        by_piece = [
            self._pieces[n].read(places[owners == n] - self._starts[n], self._cues, "cpu")
            for n in np.unique(owners)
        ]
        if len(by_piece) == 1:
            return by_piece[0], self._labels[places]
        as_asked = torch.from_numpy(np.argsort(np.argsort(owners, kind="stable")))
        return torch.cat(by_piece).index_select(0, as_asked), self._labels[places]

    def _pinned(self, places: np.ndarray) -> tuple[Tensor, Tensor]:
        batch = self.read(places)
        return (batch[0].pin_memory(), batch[1].pin_memory()) if self.labels.is_cuda else batch
