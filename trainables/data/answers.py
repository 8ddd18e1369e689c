"""People's answers to the stimuli of Geirhos et al. 2019, and those published of other models."""

import hashlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study import Data, Mistake, Prepared, added
from study.spec.errors import unknown
from study.spec.wording import printable
from study.store.text import read_rows
from trainables.data.pictures import is_litter
from trainables.data.stimuli import CATEGORIES, CLONES, EXPERIMENTS, cues_of, first_folder

NO_ANSWER = "na"
AUTHORS, OTHERS = "Geirhos et al. 2019", "model-vs-human"

Answers = dict[str, str]
"""A category for each stimulus, by its name, such as `cat1-clock2`."""


@dataclass(frozen=True)
class PeoplesAnswers(Data):
    """Its `details` are each person's answers. Without the files there are none."""

    experiment: str = added("cue-conflict", was="cue-conflict")

    @property
    def name(self) -> str:
        return f"{self.experiment}-human"

    def prepare(self, root: Path) -> Prepared:
        folder = first_folder(root, self.name, EXPERIMENTS[self.experiment].answers)
        if folder is None:
            summary = f"there is no {root / self.name}, so nothing is compared with people"
            return Prepared("none", summary, [], "no answers by people")
        people = [read_answers(path, self.experiment) for path in _tables(folder, people=True)]
        if not people:
            raise Mistake(f"{folder} has no CSV file with 'subject' in its name.")
        return Prepared(_fingerprint(people), f"{len(people)} people's answers", people)


@dataclass(frozen=True)
class PublishedAnswers(Data):
    """Its `details` are rows of experiment, model, credit and answers: whatever files are there."""

    name = "published-answers"

    def prepare(self, root: Path) -> Prepared:
        found = {}
        for name, experiment in EXPERIMENTS.items():
            folders = [
                # The authors keep their networks' answers among the people's.
                *((root / top / experiment.answers, AUTHORS) for top in CLONES),
                (root / OTHERS / "raw-data" / name, OTHERS),
                (root / self.name / name, OTHERS),
            ]
            for folder, credit in folders:
                for path in _tables(folder, people=False):
                    model = re.sub(r"^[^_]*_|_session.*", "", printable(path.stem))
                    found[name, model, credit] = read_answers(path, name)
        rows = [(*about, answers) for about, answers in found.items()]
        models = len({about[1:] for about in found})
        return Prepared(_fingerprint(rows), f"those of {models} models", rows)


def read_answers(table: Path, experiment: str = "cue-conflict") -> Answers:
    answers = {}
    for line, (file, answer) in read_rows(table, ["imagename", "object_response"]):
        stimulus = Path(file).stem.rpartition("_")[2].lower()
        where, answer = f"{table}, line {line}", answer.lower()
        cues_of(stimulus, where, experiment)
        if answer not in (*CATEGORIES, NO_ANSWER):
            raise Mistake(f"{where}: {unknown('category', answer, CATEGORIES)}")
        answers[stimulus] = answer
    if not answers:
        raise Mistake(f"{table} holds no answers.")
    return answers


def _tables(folder: Path, people: bool) -> list[Path]:
    files = (path for path in sorted(folder.glob("*")) if not is_litter(path.name))
    return [p for p in files if p.suffix.lower() == ".csv" and ("subject" in p.name) == people]


def _fingerprint(answers: Any) -> str:
    return hashlib.sha256(json.dumps(answers, sort_keys=True).encode()).hexdigest()[:16]
