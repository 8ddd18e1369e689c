"""The cue-conflict test alone, as a trainable. Published models take it at 224 px."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from study import Mistake, PreparedData, Scored, Trial
from trainables.data.answers import PeoplesAnswers
from trainables.data.stimuli import SIDE, ConflictStimuli
from trainables.models.base import Shape
from trainables.models.feeding import square
from trainables.shapes.measures import Marking
from trainables.shapes.recognition import ShapeBias, not_imagenet
from trainables.shapes.subject import Tested


@dataclass(frozen=True)
class ShapeBiasTest(Tested):
    """The config of `measure_shape_bias`."""

    stimuli: ConflictStimuli = field(default_factory=ConflictStimuli)
    people: PeoplesAnswers = field(default_factory=PeoplesAnswers)

    def check(self, data: PreparedData) -> None:
        facts = data[self.model].details
        if not facts.zero_shot and (why := not_imagenet(facts.outputs)):
            raise Mistake(f"{self.model.name}: {why}.")

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        return {"shape_bias": ShapeBias(self.stimuli).scored_on(data)[""]}

    def shape(self, data: PreparedData) -> Shape:
        return super().shape(data) if data[self.model].details.sized else square(SIDE)


def measure_shape_bias(config: ShapeBiasTest, trial: Trial) -> None:
    """A trainable that runs the cue-conflict test alone, with no intervals."""
    parts = ShapeBias(config.stimuli, config.people)(config, trial)
    names = {"": "shape_bias", "low": "shape_bias/low", "high": "shape_bias/high"}
    metrics = {names.get(part, part): value for part, value in parts.items()}
    if people := trial.data[config.people].details:
        scores = Marking(set().union(*people)).scores(people, people)
        metrics["people_shape_bias"] = scores[""][0]
        metrics["people_error_consistency"] = scores["error_consistency"][0]
    trial.report(1, metrics)
