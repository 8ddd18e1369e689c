"""The tests in which a model with ImageNet's outputs names each stimulus's category."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from study import Mistake, PreparedData, Scored, Trial
from trainables.data.answers import AUTHORS, Answers, PeoplesAnswers, PublishedAnswers
from trainables.data.stimuli import (
    CATEGORIES,
    EXPERIMENTS,
    ConflictStimuli,
    EdgeStimuli,
    SilhouetteStimuli,
    Stimuli,
    cues_of,
)
from trainables.probes.predictions import attach_worst_errors
from trainables.shapes.measures import Marking, categories_of, category_shares, decisions
from trainables.shapes.resampling import Draws, Resamples, interval
from trainables.shapes.subject import IMAGENET_OUTPUTS, OnStimuli, ShapeTest, Subject, in_order


@dataclass(frozen=True)
class _Naming(ShapeTest):
    stimuli: Stimuli
    people: PeoplesAnswers

    def why_left_out(self, config: Any, data: PreparedData) -> str | None:
        return super().why_left_out(config, data) or not_imagenet(self.outputs(config, data))

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        count = len(self.stimuli.open(data)["test"].labels)
        return {"": Scored(f"{self.stimuli.name} stimuli", count)}

    def measure(self, config: Any, trial: Trial) -> tuple[dict[str, Draws], Resamples]:
        answers = self._answers(self.subject(config, trial), trial)
        marking = Marking(answers)
        return marking.scores([answers], trial.data[self.people].details), marking.resamples

    def _answers(self, subject: Subject, trial: Trial) -> Answers:
        names = self.stimuli.stimuli(trial.data[self.stimuli])
        images = in_order(self.stimuli.open(trial.data)["test"].images, trial)
        logits = subject.logits(images)
        if why := not_imagenet(logits.shape[1]):
            raise Mistake(f"{type(self).__name__} cannot be run, because {why}.")
        if logits.isnan().any():
            raise Mistake("The model's outputs are NaN, so it gives no answer.")
        answers = categories_of(logits)
        trial.attach("answers", {"stimulus": names, "answer": answers})
        about = {
            "file": names,
            "label_name": [cues_of(name)[0] for name in names],
            "predicted_name": answers,
            "confidence": category_shares(logits).amax(1).tolist(),
        }
        wrong = [
            answer != right for answer, right in zip(answers, about["label_name"], strict=True)
        ]
        attach_worst_errors(trial, images, about, wrong)
        return dict(zip(names, answers, strict=True))


@dataclass(frozen=True)
class ShapeBias(_Naming):
    """Shape answers / (shape + texture answers), on the stimuli whose cues conflict."""

    stimuli: Stimuli = field(default_factory=ConflictStimuli)
    people: PeoplesAnswers = field(default_factory=PeoplesAnswers)

    def _answers(self, subject: Subject, trial: Trial) -> Answers:
        answers = super()._answers(subject, trial)
        observers = {"model": [answers], "people": trial.data[self.people].details}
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


def not_imagenet(outputs: int | None) -> str | None:
    if outputs in (None, IMAGENET_OUTPUTS):
        return None
    has = f"{outputs:,} outputs" if outputs else "no classifier"
    return f"the test needs ImageNet's 1,000 outputs, and the model has {has}"
