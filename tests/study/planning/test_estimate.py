import json

import pytest

from study.planning.estimate import START_SECONDS, estimate
from tests.workspace import WIDTHS

TIMED = """
@dataclass(frozen=True)
class Config(Plannable):
    width: int = 1

    def rehearse(self, data):
        called("timed")
        return Rehearsal(seconds_per_unit=5, bytes_kept=0)

def train(config, trial): ...

claims = [Claim("C", "", [Score("x", {"width": 1}) > 0])]
space = Space(train, Config(), grid(width=[1]), claims=claims)
"""


def estimated(lab, **flags):
    plan = lab.plan("a.py", **flags)
    return estimate(plan, plan.jobs(), slots=2)


def test_the_estimate_comes_from_earlier_trials_of_the_cell_or_else_the_kind(lab):
    lab.write("a.py", WIDTHS)
    assert estimated(lab) is None
    lab.run("a.py", seeds=1)
    for path in lab.results.glob("trials/*/*.json"):
        record = json.loads(path.read_text())
        path.write_text(json.dumps({**record, "seconds": 100 * record["config"]["width"]}))
    stored = sum(path.stat().st_size for path in lab.results.glob("trials/*/*"))

    more_seeds = estimated(lab, seeds=2)
    assert more_seeds.seconds == pytest.approx(START_SECONDS + 1600, abs=1)
    assert more_seeds.bytes == pytest.approx(stored, rel=0.25)
    lab.edit("a.py", "[8, 16]", "[1, 2, 3]")
    new_cells = estimated(lab, seeds=1)
    assert new_cells.seconds == pytest.approx(START_SECONDS + 2 * 1200, abs=1)


def test_a_dry_run_times_a_few_steps_when_nothing_has_run(lab):
    printed = lab.launch("negatives_count", "--dry-run", "--seeds", 2)
    assert "from a few timed steps" in printed
    assert "MB of disk" in printed
    assert not lab.results.exists()


def test_the_next_look_and_the_worst_case_share_one_timing(lab):
    lab.write("a.py", TIMED)
    printed = lab.run("a.py", until_decided=True, max_seeds=6, dry_run=True)
    assert lab.calls() == ["timed"]
    assert printed.count("about 30 s at") == 2
