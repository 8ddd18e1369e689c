"""How many images a second reach a step that costs nothing, at 224 px.

    python -m benchmarks.input

Ours on one core and on all, against a DataLoader with torchvision's transforms and as many workers.
Both sides end with uint8 batches on the device, where the step makes floats of them.
"""

import argparse
import os
import random
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision.transforms import v2

from benchmarks.spread import ratios, spread
from trainables import APR, AugMix, AutoAugment, Flip, Method, RandomCrop, Training
from trainables.allocator import keep_freed_memory
from trainables.data.pictures import PictureFiles
from trainables.data.pieces import Piece
from trainables.data.streamed import StreamedSet
from trainables.loop import epoch_batches

SIDE, RESIZED, BATCH, FILES = 224, 256, 32, 64
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def alone(transform: Any) -> Callable[[Any], list[Any]]:
    return lambda picture: [transform(picture)]


def two_views(picture: Any) -> list[Any]:
    first = (once := v2.RandAugment(1, 9))(picture)
    return [picture, first, once(first)]


MIX = v2.AugMix(severity=1, all_ops=False)
CROP = v2.Compose([v2.RandomResizedCrop(SIDE), v2.RandomHorizontalFlip()])
# By name: the batches that a core is timed on, our settings, and torchvision's like of them.
CASES: dict[str, tuple[int, dict[str, Any], Callable[[Any], list[Any]]]] = {
    "JPEG files": (48, {"method": Method()}, lambda picture: [picture]),
    "Crop and flip": (40, {"augment": (RandomCrop(), Flip())}, alone(CROP)),
    "AutoAugment": (32, {"method": AutoAugment()}, alone(v2.AutoAugment())),
    "APR": (20, {"method": APR()}, two_views),
    "AugMix": (8, {"method": AugMix()}, lambda picture: [picture, MIX(picture), MIX(picture)]),
}


class Plain(Dataset[Any]):
    def __init__(self, paths: list[Path], views: Callable[[Any], list[Any]]) -> None:
        self._paths, self._views = paths, views
        self._fit = v2.Compose([v2.Resize(RESIZED), v2.CenterCrop(SIDE)])

    def __len__(self) -> int:
        return len(self._paths)

    def __getitem__(self, place: int) -> Any:
        picture = self._fit(Image.open(self._paths[place]).convert("RGB"))
        return [v2.functional.pil_to_tensor(view) for view in self._views(picture)], 0


def theirs(case: str, paths: list[Path], cores: int) -> Iterable[Any]:
    loader = DataLoader(
        Plain(paths, CASES[case][2]), BATCH, num_workers=cores, pin_memory=DEVICE == "cuda"
    )
    return ([view.to(DEVICE, non_blocking=True) for view in views] for views, _ in loader)


def ours(case: str, paths: list[Path], cores: int) -> Iterable[Any]:
    config, rows = Training((), batch_size=BATCH, **CASES[case][1]), np.arange(len(paths))
    piece = Piece(PictureFiles(paths, SIDE, RESIZED), "", rows, rows * 0, ())
    images = StreamedSet([piece], (), DEVICE)
    with patch("trainables.feed.as_pixels", lambda stored: stored):
        for stored, *_ in epoch_batches(images, torch.tensor(rows), config, DEVICE, (0,)):
            yield stored


def speed(side: Any, case: str, files: list[Path], cores: list[int], share: float = 1.0) -> float:
    os.sched_setaffinity(0, cores)
    torch.set_num_threads(len(cores))
    paths = random.Random(0).choices(files, k=BATCH * len(cores) * int(share * CASES[case][0]))
    began = time.perf_counter()
    for _ in side(case, paths, len(cores)):
        pass
    return len(paths) / (time.perf_counter() - began)


def write_files(folder: Path) -> list[Path]:
    """Of ImageNet's usual size, and about as many bytes."""
    draw, paths = np.random.default_rng(0), [folder / f"{n}.jpg" for n in range(FILES)]
    for path in paths:
        coarse = Image.fromarray(draw.integers(256, size=(150, 200, 3), dtype=np.uint8))
        coarse.resize((500, 375)).save(path, quality=90)
    return paths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--brief", action="store_true", help="a quarter of the batches")
    given, every = parser.parse_args(), sorted(os.sched_getaffinity(0))
    keep_freed_memory()
    sides = [(ours, every[:1]), (ours, every), (theirs, every)]
    print(f"Images/s on {DEVICE}: ours on 1 core | on {len(every)} | DataLoader | ratios to both")
    with tempfile.TemporaryDirectory() as folder:
        files = write_files(Path(folder))
        for case in CASES:
            list(ours(case, files[:2], 1))  # Imports.
            timed = partial(speed, case=case, files=files, share=0.25 if given.brief else 1)
            rounds = [
                [timed(side, cores=cores) for side, cores in sides] for _ in range(given.rounds)
            ]
            one, all_cores, loader = map(list, zip(*rounds, strict=True))
            speeds = (spread(each, 0) for each in (one, all_cores, loader))
            print(case, *speeds, ratios(all_cores, one), ratios(all_cores, loader), sep=" | ")


if __name__ == "__main__":
    main()
