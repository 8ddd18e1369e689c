import pytest

from study.planning.forecast import Forecast
from study.running.tracker import Tracker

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


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


@pytest.fixture
def tracked(lab):
    lab.write("a.py", KINDS)
    jobs, forecast, clock = lab.plan("a.py").jobs(), Forecast(), Clock()
    tracker = Tracker(forecast, 1, clock)
    for job in jobs:
        tracker.add(job)
    return tracker, jobs, forecast, clock


def test_the_time_left_counts_an_evaluation_that_only_another_model_has_had(tracked):
    tracker, jobs, forecast, _ = tracked
    assert tracker.progress().seconds_left is None
    (_, training), (_, evaluation) = jobs[0].steps
    forecast.assume(training.cost.kind, 10)
    assert tracker.progress().seconds_left == pytest.approx(4 * 10, abs=1)
    forecast.assume(evaluation.cost.kind, 100)
    assert tracker.progress().seconds_left == pytest.approx(4 * 110, abs=1)


def test_the_time_left_of_an_overdue_trial_grows_and_is_never_0(tracked):
    tracker, (last, *others), forecast, clock = tracked
    forecast.assume(last.cost.kind, 10)
    for job in others:
        tracker.end(job, failed=False)
    tracker.start(last)
    left = []
    for clock.now in (4, 10, 100):
        left.append(round(tracker.progress().seconds_left))
    assert left == [6, 1, 90]


@pytest.mark.parametrize(("peers_silence", "named_after"), [(1, 30), (60, 300)])
def test_a_trial_is_silent_only_far_beyond_its_peers(tracked, peers_silence, named_after):
    tracker, (hung, peer, *_), _, clock = tracked
    tracker.start(hung)
    tracker.start(peer)
    clock.now = peers_silence
    tracker.hear(peer.trial, 1)
    tracker.end(peer, failed=False)
    clock.now = named_after - 1
    assert [trial.silent_for for trial in tracker.progress().running] == [0]
    clock.now = named_after + 1
    assert [trial.silent_for for trial in tracker.progress().running] == [named_after + 1]


def test_the_first_trials_are_given_longer_than_those_with_peers(tracked):
    tracker, (first, *_), _, clock = tracked
    tracker.start(first)
    tracker.hear(first.trial, 1)
    for clock.now, silent_for in [(60, 0), (301, 301)]:
        assert [trial.silent_for for trial in tracker.progress().running] == [silent_for]


def test_peers_that_have_only_reported_their_start_say_nothing_of_silences(tracked):
    tracker, (first, second, *_), _, clock = tracked
    for job in (first, second):
        tracker.start(job)
        tracker.hear(job.trial, 0)
    clock.now = 60
    assert [trial.silent_for for trial in tracker.progress().running] == [0, 0]
