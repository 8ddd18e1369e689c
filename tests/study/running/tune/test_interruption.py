import signal

import polars as pl
import pytest

from tests.workspace import WIDTHS, finish, wait_until

HELD = """
@dataclass(frozen=True)
class Config:
    slow: bool = False

def train(config, trial):
    for epoch in range((trial.restore() or 0) + 1, 4):
        called(config.slow, epoch)
        trial.report(epoch, {"score": epoch})
        if epoch == 1:
            trial.checkpoint(epoch)
        if config.slow and epoch == 2:
            if not (HERE / "gate").exists():
                os.system("setsid sleep 300 &")  # An orphan, in a session of its own.
            (HERE / "held").touch()
            wait_for("gate")

space = Space(train, Config(), grid(slow=[False, True]))
"""


def start_until_held(lab):
    lab.write("a.py", HELD)
    launch = lab.start("study.launch", "a.py")
    wait_until(
        lambda: (lab.folder / "held").exists() and list(lab.results.glob("trials/*/*.json")), launch
    )
    lab.calls()
    return launch


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_launch_leaves_no_process_and_resumes(lab, stop):
    launch = start_until_held(lab)
    assert {"raylet", "sleep"} <= {process.name() for process in lab.processes()}
    launch.send_signal(stop)
    if stop == signal.SIGKILL:
        finish(launch, -stop)
        wait_until(lambda: not lab.processes(), seconds=30)
    else:
        assert finish(launch, 128 + stop).endswith("the same command resumes.\n")
        assert lab.processes() == []
        assert lab.selected("a", "score", "slow") == [(False, 0, 3)]
    assert "1 done, 0 running, 0 failed, 1 waiting" in lab.command("study.status")

    (lab.folder / "gate").touch()
    lab.run("a.py")
    assert lab.calls() == ["True 2", "True 3"]
    assert lab.table("a").filter(pl.col("slow"))["epoch"].to_list() == [1, 2, 3]


def test_a_launch_outlives_a_crash_of_its_ray(lab):
    launch = start_until_held(lab)
    (raylet,) = [process for process in lab.processes() if process.name() == "raylet"]
    raylet.kill()
    wait_until(lambda: "True 2" in lab.calls(), launch)
    (lab.folder / "gate").touch()
    assert "Starting again from the checkpoints" in finish(launch)
    assert len(lab.selected("a", "score")) == 2
    assert lab.processes() == []


def test_two_studies_at_once_never_run_a_shared_trial_twice(lab):
    lab.write("a.py", WIDTHS.replace("    for epoch", "    time.sleep(0.5)\n    for epoch"))
    launches = [lab.start("study.launch", "a.py", "--name", name, "--seeds", 6) for name in "xy"]
    for launch in launches:
        finish(launch)
    assert lab.calls() == sorted(f"{width} {seed}" for width in (8, 16) for seed in range(6))
    assert lab.table("x").equals(lab.table("y"))
    assert len(lab.selected("x", "score")) == 12
