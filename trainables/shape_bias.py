"""The cue-conflict test alone, as a trainable. Published models take it at 224 px."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from study import Mistake, PreparedData, Scored, Trial
from trainables.data.answers import PeoplesAnswers
from trainables.data.stimuli import SIDE, ConflictStimuli
from trainables.models.base import Shape
from trainables.models.feeding import square
from trainables.models.libraries import timm_settings
from trainables.shapes.measures import (
    Marking,
    decisions,
    shape_bias,
)
from trainables.shapes.recognition import ShapeBias, not_imagenet
from trainables.shapes.subject import Tested


@dataclass(frozen=True)
class ShapeBiasTest(Tested):
    """The config of `measure_shape_bias`."""

    stimuli: ConflictStimuli = field(default_factory=ConflictStimuli)
    people: PeoplesAnswers = field(default_factory=PeoplesAnswers)

    def __post_init__(self) -> None:
        """Here, as far as it is known, because `check` comes after the download."""
        if self.model.file is None and str(self.model.weights).startswith("timm/"):
            self._require_imagenet(timm_settings(self.model.timm_name).num_classes)

    def check(self, data: PreparedData) -> None:
        if not (facts := data[self.model].details).zero_shot:
            self._require_imagenet(facts.outputs)

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"shape_bias": ShapeBias(self.stimuli).scored_on(data)[""]}

    def shape(self, data: PreparedData) -> Shape:
        return super().shape(data) if data[self.model].details.sized else square(SIDE)

    def _require_imagenet(self, outputs: int) -> None:
        if why := not_imagenet(outputs):
            raise Mistake(f"{self.model.name}: {why}.")


def measure_shape_bias(config: ShapeBiasTest, trial: Trial) -> None:
    """A trainable that runs the cue-conflict test alone, with no intervals."""
    parts = ShapeBias(config.stimuli, config.people)(config, trial)
    names = {"": "shape_bias", "low": "shape_bias/low", "high": "shape_bias/high"}
    metrics = {names.get(part, part): value for part, value in parts.items()}
    if people := trial.data[config.people].details:
        scores = Marking(set().union(*people)).scores(people, people)
        metrics["people_shape_bias"] = shape_bias(decisions(people))
        metrics["people_error_consistency"] = scores["error_consistency"][0]
    trial.report(1, metrics)
