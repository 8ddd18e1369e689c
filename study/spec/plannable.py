"""What a config can tell a launch about itself: its data, its checks and its cost."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

VALUE_BEFORE_ADDED = "value_before_added"
ONLY_A_NAME = "only_a_name"
"""A key of a field's metadata: the field is no part of a trial's id."""


def added(default: Any, *, was: Any) -> Any:
    """A field new to a config. Trials made before it existed behaved as if it were `was`."""
    return dataclasses.field(default=default, metadata={VALUE_BEFORE_ADDED: was})


@dataclass(frozen=True)
class Prepared:
    """A data set that is ready to use."""

    fingerprint: str
    """Changes when the content does, and only then. It enters the id of each trial."""
    summary: str = ""
    details: Any = None
    """Whatever the trial needs to open the data."""
    name: str | None = None
    """What results call it, if that depends on what was found."""


@dataclass(frozen=True)
class Data(ABC):
    """A data set, as a value anywhere in a config. `root` is the launch's `--data` folder."""

    optional: ClassVar[bool] = False
    """Whether the cells that need this set are left out if it is missing, while the others run."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What plans, results and figures call it."""

    @property
    def collection(self) -> str:
        """What --stand-in calls it. The domains of one set share this, and so come together."""
        return self.name

    @property
    def stand_ins(self) -> "tuple[Data, ...]":
        """Other sets that take this one's place as a factor's level, if --stand-in names them."""
        return ()

    def missing(self, root: Path) -> str | None:
        """What is absent and where it belongs, or None. Must not download."""
        return None

    @abstractmethod
    def prepare(self, root: Path) -> Prepared:
        """Fetch and fingerprint the data, or raise `Mistake`. Runs before any trial starts."""


PreparedData = Mapping[Data, Prepared]
"""Each data set of a config, mapped to what preparing it found."""


@dataclass(frozen=True)
class Cost:
    """The size of a trial, for ordering trials and for the time left."""

    kind: str = ""
    """Trials of one trainable and one kind take about the same time per unit."""
    units: float = 1.0
    epochs: int | None = None
    gpus: float = 1.0
    """The share of a card that it takes by default."""
    cpus: int = 1
    """How many it takes by default beside a GPU, at most, to keep that fed."""
    cards: int | None = None
    """The most GPUs that it can use, if that is known."""
    advice: str = ""
    """How this machine could run it sooner. The plan prints it."""


@dataclass(frozen=True)
class Rehearsal:
    """A trial's speed and size, as a few timed steps on this machine's CPU showed them."""

    seconds_per_unit: float
    bytes_kept: int


@dataclass(frozen=True)
class Scored:
    """What a metric is measured on, as in `Scored("test pictures of MNIST", 1000)`."""

    what: str
    count: int
    detail: str = ""
    """What the plan adds to `what`. Cells may differ in it."""


@dataclass(frozen=True)
class Overlap:
    """How the pictures that a metric is measured on stand to a config's training set."""

    trained: int = 0
    """How many of them it trains on."""
    untrained: str = ""
    """A source or group among them that it does not train on, which makes them test data."""


class Plannable:
    """A base class for configs and evaluations that have something to tell the plan."""

    def check(self, data: PreparedData) -> None:
        """Raise `Mistake` if this cannot run on the prepared data."""

    def check_config(self, config: Any) -> None:
        """Raise `Mistake` if this evaluation cannot score a trial of the config."""

    def check_scored_on(self, held: list[Any], data: PreparedData) -> None:
        """Raise `Mistake` if an evaluation that holds these values cannot score this config."""

    def why_left_out(self, config: Any, data: PreparedData) -> str | None:
        """Why this evaluation does not apply to the config, if so. The cell's others still run."""
        return None

    def reads_test_data(self, metric: str) -> bool:
        """Whether the metric reads test data, so that no selection rule or search may read it."""
        return False

    def scored_on(self, data: PreparedData) -> Mapping[str, Scored]:
        """What each metric is measured on, an evaluation's own under "". Cells should agree."""
        return {}

    def trained_on(self, data: PreparedData) -> str:
        """What this config trains on, in words."""
        return ""

    def overlap(self, metric: str, held: list[Any], data: PreparedData) -> Overlap:
        """For a metric of this config's, or of an evaluation that holds these values."""
        return Overlap()

    def cost(self, data: PreparedData) -> Cost:
        return Cost()

    def rehearse(self, data: PreparedData) -> Rehearsal | None:
        """A few timed steps, which a dry run asks for if no trial of this kind has finished."""
        return None
