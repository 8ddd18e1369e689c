"""From a table of pictures to arrays on disk, with one numbering of classes for all splits."""

import hashlib
import itertools
import statistics
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import IO

import numpy as np
from PIL import Image

from study import Mistake
from study.spec.wording import printable, some
from study.store.text import plain_spaces, tidy
from trainables.data.cache import Decoded, Split, cache_folder
from trainables.data.pictures import WHITE_OF_16_BITS, Unreadable, open_with_peak, squeezed
from trainables.data.user.spellings import SPREADSHEET_ERROR, require_no_slips
from trainables.data.user.table import Picture, PictureTable, plain_number
from trainables.parallel import in_parallel

TEST_EVERY = 5
DECODED_AT_ONCE = 64
NAMED = 12
SENSOR_BITS = (8, 10, 12, 14, 16)


class _Spool:
    """One split's pictures in a temporary file, so that a set need not fit in memory."""

    def __init__(self, file: IO[bytes], shape: tuple[int, ...]) -> None:
        self._file, self._shape = file, shape
        self.labels: list[str] = []
        self.names: list[str] = []
        self.hashes: list[bytes] = []
        self.attributes: dict[str, list[str]] = defaultdict(list)

    def add(self, pixels: np.ndarray, picture: Picture) -> None:
        for name, value in {"label": picture.label, **picture.attributes}.items():
            if SPREADSHEET_ERROR.fullmatch(value):
                raise Mistake(
                    f"the {name} of {picture.name} is {value}, which is a spreadsheet's error. "
                    "Mend the cell, or empty it."
                )
        self._file.write(content := pixels.tobytes())
        self.labels.append(_plain(picture.label))
        self.names.append(printable(picture.name))
        self.hashes.append(hashlib.sha256(content).digest()[:8])
        for name, value in picture.attributes.items():
            self.attributes[name].append(printable(plain_spaces(value)))

    def split(self, classes: Sequence[str]) -> Split:
        self._file.flush()
        numbers = {_plain(name): number for number, name in enumerate(classes)}
        images = np.memmap(self._file, np.uint8, "r", shape=(len(self.labels), *self._shape))
        labels = np.array([numbers[label] for label in self.labels], np.int64)
        return Split(images, labels, {name: np.array(v) for name, v in self.attributes.items()})


def decode_table(
    read: Callable[[], PictureTable], side: int, grey: bool, white: int | None, as_spelled: bool
) -> Decoded:
    """One white serves all 16-bit pictures, because their brightness may tell the classes apart."""
    peaks: list[int] = []
    decoded = _decode(table := read(), _read(table, side, grey, white or WHITE_OF_16_BITS, peaks))
    if not as_spelled:
        _check_spellings(decoded, table.classes)
    if not peaks:
        return decoded
    peak, usual = max(peaks), statistics.median_low(peaks)
    if not white:
        white = next(2**bits - 1 for bits in SENSOR_BITS if peak < 2**bits)
        # A few pictures may have a stuck pixel, and a test set needs the training set's white.
        if usual * 8 < white or (white != WHITE_OF_16_BITS and "train" not in decoded.splits):
            raise Mistake(
                f"its 16-bit pictures reach {peak:,}, and half of them at most {usual:,}. Say "
                f"which value is white, as with white={white}. A test set needs that of training."
            )
        if white != WHITE_OF_16_BITS:
            decoded = _decode(table := read(), _read(table, side, grey, white, []))
    note = f"Its 16-bit pictures reach {peak:,}, and {white:,} is white. white= changes that."
    return replace(decoded, notes=(*decoded.notes, note))


def _check_spellings(decoded: Decoded, declared: Sequence[str]) -> None:
    (names, *_), splits = decoded.names.values(), [*decoded.splits.values()]
    folders = {tidy(folder) for name in names for folder in name.split("/")[:-1]}
    require_no_slips("labels", decoded.classes, {*declared, *folders})
    for name in splits[0].attributes:
        values = {value for split in splits for value in split.attributes[name].tolist()}
        require_no_slips(f"values of {name}", sorted(values), folders)


def _decode(table: PictureTable, read: Iterator[tuple[Picture, np.ndarray]]) -> Decoded:
    cache_folder().mkdir(parents=True, exist_ok=True)
    spools, seen = dict[str, _Spool](), Counter[str]()
    spelled: dict[str, str] = {}
    with ExitStack() as files:
        for picture, pixels in read:
            seen[label := _plain(picture.label)] += 1
            # A name that is always spelled one way stays so, since it enters the fingerprint.
            if spelled.setdefault(label, picture.label) != picture.label:
                spelled[label] = label
            split = "test" if _is_for_tests(picture, seen[label], table) else picture.split
            if split not in spools:
                file = files.enter_context(tempfile.TemporaryFile(dir=cache_folder()))
                spools[split] = _Spool(file, pixels.shape)
            spools[split].add(pixels, picture)
        if not spools:
            first = next((f": {name} is {why}" for name, why in table.skipped.items()), "")
            raise Mistake(f"none of its pictures can be used{first}.")
        _require_common_classes(spools)
        found = [spelled[label] for label in seen.keys() - map(_plain, table.classes)]
        classes = (*table.classes, *sorted(found, key=_by_number))
        order: list[str] = [name for name in ("train", "validation", "test") if name in spools]
        splits = {name: spools[name].split(classes) for name in order}
    names = {split: spools[split].names for split in order}
    return Decoded(splits, table.skipped, classes, (*_notes(table, spools, classes),), names)


def _read(
    table: PictureTable, side: int, grey: bool, white: int, peaks: list[int]
) -> Iterator[tuple[Picture, np.ndarray]]:
    def read(picture: Picture) -> np.ndarray | Unreadable:
        try:
            shown, peak = open_with_peak(picture.stored, white)
        except Unreadable as why:
            return why
        if peak:
            peaks.append(peak)
        pixels = squeezed(shown, side)
        if grey:
            return np.asarray(Image.fromarray(pixels).convert("L"))[None]
        return pixels.transpose(2, 0, 1)

    pictures = iter(table.rows)
    while block := list(itertools.islice(pictures, DECODED_AT_ONCE)):
        for picture, pixels in zip(block, in_parallel(read, block), strict=True):
            if isinstance(pixels, Unreadable):
                table.skipped[picture.name] = str(pixels)
            else:
                yield picture, pixels


def _is_for_tests(picture: Picture, place_in_class: int, table: PictureTable) -> bool:
    """In a set that has no test split."""
    if table.splits == {"train"}:
        return place_in_class % TEST_EVERY == 0
    return picture.split == "validation" and "test" not in table.splits


def _require_common_classes(spools: dict[str, _Spool]) -> None:
    """Otherwise the layout was misread, and every accuracy would be 0."""
    classes = {split: sorted(set(spool.labels)) for split, spool in spools.items()}
    for split, names in classes.items():
        if {*classes.get("train", names)}.isdisjoint(names):
            raise Mistake(
                f"its {split} split has none of the training classes: it has {some(names, 3)}, "
                f"and training has {some(classes['train'], 3)}."
            )


def _notes(table: PictureTable, spools: dict[str, _Spool], classes: Sequence[str]) -> Iterator[str]:
    yield from table.notes
    if table.splits == {"train"}:
        yield "It has no test split, so every fifth picture of each class is a test image."
    elif "test" not in table.splits:
        yield "It has no test split, so its validation pictures are the test images."
    for split, spool in spools.items():
        present = set(spool.labels)
        if absent := [name for name in classes if _plain(name) not in present]:
            yield f"No {split} image of: {some(absent, NAMED)}."
    for name in next(iter(spools.values())).attributes:
        times = Counter(value for spool in spools.values() for value in spool.attributes[name])
        values = [
            f"{value or 'empty'} ({times[value]:,})" for value in sorted(times, key=_by_number)
        ]
        yield f"Its attribute {name}: {some(values, NAMED)}."
    trained = set(spools["train"].hashes) if "train" in spools else set()
    for split, spool in spools.items():
        if split != "train" and (leaked := sum(digest in trained for digest in spool.hashes)):
            yield f"{leaked:,} of the {split} images are also training images, pixel for pixel."


def _plain(label: str) -> str:
    return plain_number(plain_spaces(label))


def _by_number(name: str) -> tuple[bool, int, str]:
    """So that the class 2 comes before the class 10."""
    return not name.isdecimal(), int(name) if name.isdecimal() else 0, name
