"""The cue-conflict stimuli of Geirhos et al. 2019 (CC BY 4.0), and people's answers to them."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from study import Data, Mistake, Prepared
from study.spec.errors import unknown
from study.store.text import read_rows
from trainables.data.folders import FolderSource, Listing
from trainables.data.pictures import is_litter, pictures_in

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
STIMULI = 1280
NO_ANSWER = "na"
REPOSITORY = "https://github.com/rgeirhos/texture-vs-shape"
STIMULUS = re.compile(r"([a-z]+)\d+-([a-z]+)\d+")

Answers = dict[str, str]
"""A category for each stimulus, by its name, such as `cat1-clock2`."""


@dataclass(frozen=True)
class ConflictStimuli(FolderSource):
    """`<shape>/<shape><n>-<texture><m>.png`."""

    @property
    def name(self) -> str:
        return "cue-conflict"

    @property
    def sides(self) -> tuple[int, int]:
        return SIDE, SIDE

    def missing(self, root: Path) -> str | None:
        if self._folder(root):
            return None
        return f"it has no download. Clone {REPOSITORY} into {root}."

    def listing(self, root: Path) -> Listing:
        """The label holds both categories, so that the fingerprint does."""
        folder = self._folder(root)
        listed = []
        for path in pictures_in(folder) if folder else ():
            shape, texture = map(CATEGORIES.index, cues_of(path.stem, str(path)))
            listed.append((path, len(CATEGORIES) * shape + texture))
        if not listed or len({path.stem.lower() for path, _ in listed}) < len(listed):
            raise Mistake(f"{folder} must hold each stimulus once, as in cat/cat1-clock2.png.")
        return {"test": listed}

    def prepare(self, root: Path) -> Prepared:
        """Copies and subsets give other numbers than the authors' files, so results name them."""
        ready = super().prepare(root)
        paths = self.paths(ready)
        traits = ["JPEG copies"] * any(path.suffix.lower() != ".png" for path in paths)
        traits += [f"{len(paths):,} stimuli, not {STIMULI:,}"] * (len(paths) != STIMULI)
        return replace(ready, name=f"{self.name} ({'; '.join(traits)})" if traits else None)

    def paths(self, ready: Prepared) -> list[Path]:
        return list(self.open({self: ready})["test"].images.paths)  # type: ignore[attr-defined]

    def _folder(self, root: Path) -> Path | None:
        return _first_folder(root, self.name, "stimuli", "style-transfer-preprocessed-512")


@dataclass(frozen=True)
class PeoplesAnswers(Data):
    """Its `details` are each person's answers. Without the files there are none."""

    @property
    def name(self) -> str:
        return "cue-conflict-human"

    def prepare(self, root: Path) -> Prepared:
        folder = _first_folder(root, self.name, "raw-data", "style-transfer-512-nomask-experiment")
        if folder is None:
            summary = f"there is no {root / self.name}, so nothing is compared with people"
            return Prepared("none", summary, [], "no answers by people")
        # The authors keep networks' answers in the same folder.
        tables = [path for path in sorted(folder.glob("*subject*")) if not is_litter(path.name)]
        people = [read_answers(path) for path in tables if path.suffix.lower() == ".csv"]
        if not people:
            raise Mistake(f"{folder} has no CSV file with 'subject' in its name.")
        digest = hashlib.sha256(json.dumps(people, sort_keys=True).encode()).hexdigest()
        return Prepared(digest[:16], f"{len(people)} people's answers", people)


def read_answers(table: Path) -> Answers:
    answers = {}
    for line, row in read_rows(table, {"file": ["imagename"], "answer": ["object_response"]}):
        stimulus = Path(row["file"]).stem.rpartition("_")[2].lower()
        where, answer = f"{table}, line {line}", row["answer"].lower()
        cues_of(stimulus, where)
        if answer not in (*CATEGORIES, NO_ANSWER):
            raise Mistake(f"{where}: {unknown('category', answer, CATEGORIES)}")
        answers[stimulus] = answer
    if not answers:
        raise Mistake(f"{table} holds no answers.")
    return answers


def cues_of(stimulus: str, where: str = "") -> tuple[str, str]:
    """The category of its shape, and that of its texture."""
    match = STIMULUS.fullmatch(stimulus.lower())
    if match is None or not {*match.groups()} <= {*CATEGORIES}:
        raise Mistake(f"{where} must name a shape and a texture, as cat1-clock2 does.")
    return match[1], match[2]


def _first_folder(root: Path, own: str, parent: str, authors: str) -> Path | None:
    """Under our name, or as in the authors' repository: cloned, unzipped, or as `root` itself."""
    tops = (root, root / "texture-vs-shape", root / "texture-vs-shape-master")
    places = [root / own, root / authors, *(top / parent / authors for top in tops)]
    return next((folder for folder in places if folder.is_dir()), None)
