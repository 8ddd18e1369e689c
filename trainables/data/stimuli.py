"""The stimuli of Geirhos et al. 2019 (CC BY 4.0): cue conflicts, edges and silhouettes."""

import hashlib
import re
import tempfile
import zipfile
import zlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from study import Mistake, Prepared
from trainables.data.downloads import Download, download_all
from trainables.data.folders import FolderSource, Listing
from trainables.data.pictures import Unreadable, pictures_in, read_picture

# Each category's classes among ImageNet's 1,000.
_CLASSES = {
    "airplane": "404",
    "bear": "294-297",
    "bicycle": "444 671",
    "bird": "8 10-16 18-20 22-24 80-83 87-96 98-100 127-133 135-145",
    "boat": "472 554 625 814 914",
    "bottle": "440 720 737 898 899 901 907",
    "car": "436 511 817",
    "cat": "281-286",
    "chair": "423 559 765 857",
    "clock": "409 530 892",
    "dog": "152-191 193-203 205-226 228-241 243-250 252-257 259 261-263 265-268",
    "elephant": "385 386",
    "keyboard": "508 878",
    "knife": "499",
    "oven": "766",
    "truck": "555 569 656 675 717 734 864 867",
}
IMAGENET_CLASSES = {
    category: [
        index
        for ends in (span.split("-") for span in spans.split())
        for index in range(int(ends[0]), int(ends[-1]) + 1)
    ]
    for category, spans in _CLASSES.items()
}
CATEGORIES = tuple(IMAGENET_CLASSES)
SIDE = 224
STIMULUS = re.compile(r"([a-z]+)\d+(?:-([a-z]+)\d+)?")
REPOSITORY = "https://github.com/rgeirhos/texture-vs-shape"
# The commit that TensorFlow Datasets pins. GitHub may pack it anew, so its content is checked.
COMMIT = "1b69c6a445c3348927139edb30a5134521fd4b03"
CONTENT = "f34bf9ea086afb86"
UNPACKED = f"texture-vs-shape-{COMMIT}"
CLONES = ("", "texture-vs-shape", "texture-vs-shape-master", UNPACKED)


class Experiment(NamedTuple):
    stimuli: str
    answers: str
    """Both are folders of the authors' repository."""
    size: int
    example: str


EXPERIMENTS = {
    "cue-conflict": Experiment(
        "stimuli/style-transfer-preprocessed-512",
        "raw-data/style-transfer-512-nomask-experiment",
        1280,
        "cat1-clock2",
    ),
    "edge": Experiment("stimuli/edges", "raw-data/edge-experiment", 160, "cat1"),
    "silhouette": Experiment(
        "stimuli/filled-silhouettes", "raw-data/silhouette-filled-experiment", 160, "cat1"
    ),
}


@dataclass(frozen=True)
class Stimuli(FolderSource):
    """`<shape>/<stimulus>.png`. A subclass's `name` is that of its experiment."""

    sides = SIDE, SIDE

    def downloads(self, root: Path) -> list[Download]:
        return [] if self._folder(root) or _archive(root).path.is_file() else [_archive(root)]

    def missing(self, root: Path) -> str | None:
        return None if self._folder(root) else super().missing(root) or "a launch unpacks it."

    def fetch(self, root: Path) -> None:
        if not (root / UNPACKED).is_dir():
            try:
                download_all(self.downloads(root))
            except Mistake as failed:
                raise Mistake(f"{failed}\nClone {REPOSITORY} into {root} if you prefer.") from None
            _unpack(_archive(root).path)
        if not self._folder(root):
            raise Mistake(f"{root / UNPACKED} lacks {EXPERIMENTS[self.name].stimuli}.")

    def listing(self, root: Path) -> Listing:
        """The label holds both categories, so that the fingerprint does."""
        folder, listed = self._folder(root), []
        for path in pictures_in(folder) if folder else ():
            shape, texture = map(CATEGORIES.index, cues_of(path.stem, str(path), self.name))
            listed.append((path, len(CATEGORIES) * shape + texture))
        if not listed or len({path.stem.lower() for path, _ in listed}) < len(listed):
            example = EXPERIMENTS[self.name].example
            raise Mistake(f"{folder} must hold each stimulus once, as in cat/{example}.png.")
        return {"test": listed}

    def prepare(self, root: Path) -> Prepared:
        """Copies and subsets give other numbers than the authors' files, so results name them."""
        ready = super().prepare(root)
        paths, size = self.paths(ready), EXPERIMENTS[self.name].size
        traits = ["JPEG copies"] if any(path.suffix.lower() != ".png" for path in paths) else []
        if len(paths) != size:
            traits.append(f"{len(paths):,} stimuli, not {size:,}")
        return replace(ready, name=f"{self.name} ({'; '.join(traits)})" if traits else None)

    def paths(self, ready: Prepared) -> list[Path]:
        return list(self.open({self: ready})["test"].images.paths)  # type: ignore[attr-defined]

    def stimuli(self, ready: Prepared) -> list[str]:
        """Each picture's name, as `cat1-clock2`."""
        return [path.stem.lower() for path in self.paths(ready)]

    def _folder(self, root: Path) -> Path | None:
        return first_folder(root, self.name, EXPERIMENTS[self.name].stimuli)


@dataclass(frozen=True)
class ConflictStimuli(Stimuli):
    name = "cue-conflict"


@dataclass(frozen=True)
class EdgeStimuli(Stimuli):
    name = "edge"


@dataclass(frozen=True)
class SilhouetteStimuli(Stimuli):
    name = "silhouette"


def cues_of(stimulus: str, where: str = "", experiment: str | None = None) -> tuple[str, str]:
    """The category of its shape, and that of its texture. With no texture, the shape's twice."""
    example = EXPERIMENTS[experiment].example if experiment else stimulus
    match = STIMULUS.fullmatch(stimulus.lower())
    cues = (match[1], match[2] or match[1]) if match else ("", "")
    if not {*cues} <= {*CATEGORIES} or ("-" in stimulus) != ("-" in example):
        what = "a shape and a texture" if "-" in example else "a category"
        raise Mistake(f"{where} must name {what}, as {example} does.")
    return cues


def first_folder(root: Path, ours: str, authors: str) -> Path | None:
    """Under our name, or as in the authors' repository: cloned, unzipped, or as `root` itself."""
    places = [root / ours, root / Path(authors).name, *(root / top / authors for top in CLONES)]
    return next((folder for folder in places if folder.is_dir()), None)


def content_of(repository: Path) -> str:
    """A hash of all stimuli's names, and of the edges' and silhouettes' pixels."""
    digest = hashlib.sha256()
    for experiment in EXPERIMENTS.values():
        for path in sorted(pictures_in(repository / experiment.stimuli), key=lambda p: p.stem):
            digest.update(f"{path.stem} ".encode())
            digest.update(b"" if "-" in path.stem else read_picture(path, SIDE, SIDE).tobytes())
    return digest.hexdigest()[:16]


def _archive(root: Path) -> Download:
    return Download((f"{REPOSITORY}/archive/{COMMIT}.zip",), root / f"{UNPACKED}.zip", None)


def _unpack(archive: Path) -> None:
    """The folder appears whole or not at all."""
    folders = (f"{folder}/" for experiment in EXPERIMENTS.values() for folder in experiment[:2])
    wanted = tuple(f"{UNPACKED}/{path}" for path in ("DATASET_LICENSE", *folders))
    with FileLock(f"{archive}.lock"), tempfile.TemporaryDirectory(dir=archive.parent) as partial:
        if (archive.parent / UNPACKED).is_dir():
            return
        try:
            with zipfile.ZipFile(archive) as members:
                members.extractall(partial, [n for n in members.namelist() if n.startswith(wanted)])
            if content_of(Path(partial, UNPACKED)) != CONTENT:
                raise FileNotFoundError
            Path(partial, UNPACKED).rename(archive.parent / UNPACKED)
        except (zipfile.BadZipFile, zlib.error, EOFError, FileNotFoundError, Unreadable):
            raise Mistake(
                f"{archive} is not the authors' archive. Delete it, and a launch downloads it."
            ) from None
