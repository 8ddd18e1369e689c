"""Launches that are stopped, killed or robbed of their Ray."""

import signal

import pytest

from tests.workspace import BARE_WIDTHS, finish, wait_until

HELD = """
@dataclass(frozen=True)
class Config:
    gate: str = ""

def train(config, trial):
    for epoch in range((trial.restore() or 0) + 1, 4):
        called(config.gate, epoch)
        trial.report(epoch, {"score": epoch})
        if epoch == 1:
            trial.checkpoint(epoch)
        if epoch == 2 and not signalled(config.gate):
            os.system("setsid sleep 300 &")  # An orphan, in a session of its own.
            (HERE / f"at {config.gate}").touch()
            wait_for(config.gate)

space = Space(train, Config(), grid(gate=GATES))
"""


def resume(lab, gate):
    (lab.folder / gate).touch()
    lab.run("a.py")
    assert lab.calls() == [f"{gate} 2", f"{gate} 3"]
    assert lab.table("a").filter(gate=gate)["epoch"].to_list() == [1, 2, 3]


def test_a_launch_outlives_a_crash_of_its_ray_and_ctrl_c_leaves_no_process(lab):
    lab.environment["SLURM_CPUS_PER_TASK"] = "1"
    lab.write("a.py", HELD.replace("GATES", "['first', 'second']"))
    launch = lab.start("study.launch", "a.py")
    wait_until((lab.folder / "at first").exists, launch)
    lab.calls()
    (raylet,) = [process for process in lab.processes() if process.name() == "raylet"]
    raylet.kill()
    wait_until(lambda: "first 2" in lab.calls(), launch)
    (lab.folder / "first").touch()
    wait_until((lab.folder / "at second").exists, launch)
    lab.calls()

    assert {"raylet", "sleep"} <= {process.name() for process in lab.processes()}
    launch.send_signal(signal.SIGINT)
    printed = finish(launch, 128 + signal.SIGINT)
    assert "Starting again from the checkpoints" in printed
    assert printed.endswith("the same command resumes.\n")
    assert lab.processes() == []
    assert lab.selected("a", "score", "gate") == [("first", 0, 3)]
    assert "1 done, 0 running, 0 failed, 1 waiting" in lab.command("study.status")
    resume(lab, "second")


def test_a_killed_launch_resumes_from_its_checkpoint(lab):
    lab.write("a.py", HELD.replace("GATES", "['first']").replace("setsid sleep 300 &", ""))
    launch = lab.start("study.launch", "a.py", "--inline")
    wait_until((lab.folder / "at first").exists, launch)
    launch.kill()
    finish(launch, -signal.SIGKILL)
    lab.calls()
    assert "0 done, 0 running, 0 failed, 1 waiting" in lab.command("study.status")
    resume(lab, "first")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_other_signals_stop_a_launch_as_ctrl_c_does(lab, stop):
    held = "    called(config.width, trial.seed)\n    if config.width == 16: wait_for('never')"
    lab.write("a.py", BARE_WIDTHS.replace("    called(config.width, trial.seed)", held))
    launch = lab.start("study.launch", "a.py", "--inline", "--seeds", 1)
    wait_until(lambda: "16 0" in lab.calls(), launch)
    launch.send_signal(stop)
    assert finish(launch, 128 + stop).endswith("the same command resumes.\n")
    assert lab.selected("a", "score", "width") == [(8, 0, 24)]


def test_two_studies_at_once_never_run_a_shared_trial_twice(lab):
    held = "    wait_for('gate')\n    time.sleep(0.1)\n    for epoch"
    lab.write("a.py", BARE_WIDTHS.replace("    for epoch", held))
    flags = ["a.py", "--inline", "--seeds", 6, "--name"]
    launches = [lab.start("study.launch", *flags, name) for name in "xy"]
    log = lab.folder / "calls.txt"
    wait_until(lambda: log.exists() and log.read_text().count("\n") == 2, launches[0])
    (lab.folder / "gate").touch()
    for launch in launches:
        finish(launch)
    assert lab.calls() == sorted(f"{width} {seed}" for width in (8, 16) for seed in range(6))
    assert lab.table("x").equals(lab.table("y"))
    assert len(lab.selected("x", "score")) == 12
