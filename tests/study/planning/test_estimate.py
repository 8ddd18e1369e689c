import json

import pytest

from study.planning.estimate import START_SECONDS, estimate
from study.planning.forecast import Forecast
from study.planning.work import find_work
from study.running.queue import Queue
from study.running.tracker import Tracker
from study.store.layout import open_results
from tests.workspace import WIDTHS

KINDS = """
@dataclass(frozen=True)
class Config(Plannable):
    width: int = 8

    def cost(self, data):
        return Cost(f"width {self.width}")

def train(config, trial): ...

def scored(config, trial): ...

space = Space(train, Config(), grid(width=[8, 16]), seeds=2, evaluations={"scored": scored})
"""


def planned(lab, space, **flags):
    plan = lab.plan(space, **flags)
    return plan, find_work(plan, open_results(lab.results), lab.request(**flags))


def test_the_estimate_comes_from_earlier_trials_of_the_cell_or_else_the_kind(lab):
    lab.write("a.py", WIDTHS)
    assert estimate(*planned(lab, "a.py"), slots=2, threads=1) is None
    lab.run("a.py", seeds=1)
    for path in lab.results.glob("trials/*/*.json"):
        record = json.loads(path.read_text())
        path.write_text(json.dumps({**record, "seconds": 100 * record["config"]["width"]}))
    stored = sum(path.stat().st_size for path in lab.results.glob("trials/*/*"))

    more_seeds = estimate(*planned(lab, "a.py", seeds=2), slots=2, threads=1)
    assert more_seeds.seconds == pytest.approx(START_SECONDS + 1600, abs=1)
    assert more_seeds.bytes == pytest.approx(stored, rel=0.25)
    lab.edit("a.py", "[8, 16]", "[1, 2, 3]")
    new_cells = estimate(*planned(lab, "a.py", seeds=1), slots=2, threads=1)
    assert new_cells.seconds == pytest.approx(START_SECONDS + 2 * 1200, abs=1)


def test_a_dry_run_times_a_few_steps_when_nothing_has_run(lab):
    printed = lab.launch("negatives_count", "--dry-run", "--seeds", 2)
    assert "from a few timed steps" in printed
    assert "MB of disk" in printed
    assert not lab.results.exists()


def test_the_time_left_counts_an_evaluation_that_only_another_model_has_had(lab):
    lab.write("a.py", KINDS)
    lab.results.mkdir()
    _, work = planned(lab, "a.py")
    tracker = Tracker(work.catalog.files, work.jobs, Forecast(), slots=1)
    assert tracker.seconds_left() is None
    training, evaluation = work.jobs[0].tasks
    tracker.forecast.assume(training.cost.kind, 10)
    assert tracker.seconds_left() == pytest.approx(4 * 10, abs=1)
    tracker.forecast.assume(evaluation.cost.kind, 100)
    assert tracker.seconds_left() == pytest.approx(4 * 110, abs=1)


def test_stages_start_first_and_then_the_longest_trials(lab):
    lab.results.mkdir()
    queue = Queue(planned(lab, "negatives_count", seeds=1)[1], print)
    assert [queue.take().trial.levels["negatives"] for _ in range(5)] == [4000, 1000, 100, 10, 0]
    queue = Queue(planned(lab, "init_source", seeds=1)[1], print)
    labels = [queue.take().trial.label for _ in range(3)]
    assert labels == ["stage pairs seed=0", "stage shifted pairs seed=0", "init=random seed=0"]
    assert queue.take() is None and not queue.over
