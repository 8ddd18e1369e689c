"""The tests in which a model names each stimulus's category."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from study import Mistake, PreparedData, Scored, Trial, added
from study.spec.errors import require, unknown
from study.spec.wording import some
from study.store.text import tidy
from trainables.data.answers import AUTHORS, Answers, PeoplesAnswers, PublishedAnswers
from trainables.data.stimuli import (
    CATEGORIES,
    EXPERIMENTS,
    IMAGENET_CLASSES,
    ConflictStimuli,
    EdgeStimuli,
    SilhouetteStimuli,
    Stimuli,
    cues_of,
)
from trainables.probes.predictions import attach_worst_errors
from trainables.shapes.measures import Grouping, Marking, category_shares, decisions
from trainables.shapes.resampling import Draws, Resamples, interval
from trainables.shapes.subject import IMAGENET_OUTPUTS, OnStimuli, ShapeTest, Tested, in_order


@dataclass(frozen=True)
class _Naming(ShapeTest):
    stimuli: Stimuli
    people: PeoplesAnswers
    categories: Mapping[Any, str] | None = added(None, was=None)
    """The category of each of a model's own classes, by the class's name or its output's number."""

    def __post_init__(self) -> None:
        for category in (self.categories or {}).values():
            if category not in CATEGORIES:
                raise unknown("category", category, CATEGORIES)
        several = self.categories is None or len({*self.categories.values()}) > 1
        require(several, "categories", "a mapping to two categories or more", self.categories)

    def check(self, data: PreparedData) -> None:
        if not self._shown(data):
            raise Mistake(f"No {self.stimuli.name} stimulus is made of the given categories alone.")

    def why_left_out(self, config: Any, data: PreparedData) -> str | None:
        super().why_left_out(config, data)
        classes = self.classes(config, data)
        found = None if classes is None else self._grouping(classes, config, data)
        return found if isinstance(found, str) else None

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        among = f" of {some(sorted({*self.categories.values()}), 16)}" if self.categories else ""
        return {"": Scored(f"{self.stimuli.name} stimuli{among}", len(self._shown(data)))}

    def measure(self, config: Any, trial: Trial) -> tuple[dict[str, Draws], Resamples]:
        answers = self._answers(config, trial)
        marking = Marking(answers)
        return marking.scores([answers], trial.data[self.people].details), marking.resamples

    def _shown(self, data: PreparedData) -> dict[int, str]:
        """The stimuli whose shape and texture the model could both name, by their rows."""
        known = {*self.categories.values()} if self.categories else {*CATEGORIES}
        names = enumerate(self.stimuli.stimuli(data[self.stimuli]))
        return {row: name for row, name in names if known >= {*cues_of(name)}}

    def _grouping(self, classes: Sequence[str], config: Any, data: PreparedData) -> Grouping | str:
        """Or why there is none."""
        categories = self.categories
        if isinstance(config, Tested) and not self.network and data[config.model].details.zero_shot:
            categories = {name: name for name in (categories.values() if categories else classes)}
        if not (categories and classes):
            return not_imagenet(len(classes)) or IMAGENET_CLASSES
        grouping: dict[str, list[int]] = {}
        for key, category in categories.items():
            named = [n for n, name in enumerate(classes) if type(key) is str and name == tidy(key)]
            if not (outputs := named or [n for n in range(len(classes)) if str(n) == str(key)]):
                names = f"{some([*filter(None, classes)], 8)}, or " if any(classes) else ""
                raise Mistake(
                    f"The model has no class {key!r}. In categories, name its outputs as "
                    f"{names}numbers from 0 to {len(classes) - 1}."
                )
            grouping.setdefault(category, []).extend(outputs)
        return dict(sorted(grouping.items()))

    def _answers(self, config: Any, trial: Trial) -> Answers:
        shown = self._shown(trial.data)
        names = [*shown.values()]
        images = in_order(self.stimuli.open(trial.data)["test"].images, trial, [*shown])
        logits = self.subject(config, trial).logits(images)
        classes = self.classes(config, trial.data) or [""] * logits.shape[1]
        if isinstance(grouping := self._grouping(classes, config, trial.data), str):
            raise Mistake(f"{type(self).__name__} cannot be run, because {grouping}.")
        if logits.isnan().any():
            raise Mistake("The model's outputs are NaN, so it gives no answer.")
        confidences, places = category_shares(logits, grouping).max(1)
        answers, right = [[*grouping][n] for n in places], [cues_of(name)[0] for name in names]
        trial.attach("answers", {"stimulus": names, "answer": answers})
        about = {
            "file": names,
            "label_name": right,
            "predicted_name": answers,
            "confidence": confidences.tolist(),
        }
        attach_worst_errors(trial, images, about, np.array(answers) != right)
        return dict(zip(names, answers, strict=True))


@dataclass(frozen=True)
class ShapeBias(_Naming):
    """Shape answers / (shape + texture answers), on the stimuli whose cues conflict."""

    stimuli: Stimuli = field(default_factory=ConflictStimuli)
    people: PeoplesAnswers = field(default_factory=PeoplesAnswers)

    def _answers(self, config: Any, trial: Trial) -> Answers:
        answers = super()._answers(config, trial)
        people = trial.data[self.people].details
        if self.categories:
            people = [{name: one[name] for name in one.keys() & answers} for one in people]
        observers = {"model": [answers], "people": people}
        decided = {by: decisions(each) for by, each in observers.items() if each}
        rows = [
            {"by": by, "category": name, **{cue: counts[name, cue] for cue in ("shape", "texture")}}
            for by, counts in decided.items()
            for name in CATEGORIES
        ]
        trial.attach("categories", rows)
        return answers


@dataclass(frozen=True)
class EdgeAccuracy(_Naming):
    """The share of 160 line drawings that a model names rightly."""

    stimuli: Stimuli = field(default_factory=EdgeStimuli)
    people: PeoplesAnswers = field(default=PeoplesAnswers("edge"))


@dataclass(frozen=True)
class SilhouetteAccuracy(_Naming):
    """The share of 160 black silhouettes that a model names rightly."""

    stimuli: Stimuli = field(default_factory=SilhouetteStimuli)
    people: PeoplesAnswers = field(default=PeoplesAnswers("silhouette"))


@dataclass(frozen=True)
class KnownObservers(OnStimuli):
    """Attaches `observers`: the scores of people and of published answers. It runs no model."""

    people: tuple[PeoplesAnswers, ...] = tuple(map(PeoplesAnswers, EXPERIMENTS))
    published: PublishedAnswers = field(default_factory=PublishedAnswers)

    def __call__(self, config: Any, trial: Trial) -> dict[str, float]:
        rows = []
        for asked in self.people:
            people = trial.data[asked].details
            observers = {("People", AUTHORS): people} if people else {}
            for experiment, model, credit, answers in trial.data[self.published].details:
                if experiment == asked.experiment:
                    observers[model, credit] = [answers]
            for (observer, credit), each in observers.items():
                about = {"experiment": asked.experiment, "observer": observer, "credit": credit}
                for part, draws in Marking(set().union(*each)).scores(each, people).items():
                    rows.append({**about, "part": part, "value": draws[0], **interval(draws)})
        if rows:
            trial.attach("observers", rows)
        return {}


def not_imagenet(outputs: int) -> str | None:
    if outputs == IMAGENET_OUTPUTS:
        return None
    has = f"{outputs:,} outputs" if outputs else "no classifier"
    advice = ", with no `categories` for them" if outputs else ""
    return f"the test needs ImageNet's 1,000 outputs, and the model has {has}{advice}"
