"""Ray's start, which a loaded machine can make fail or time out."""

from unittest import mock

import pytest

import study
from study.running.tune import executor, process
from study.running.tune.process import RayEnded, RayProcess, RayRaised
from tests.workspace import BARE_WIDTHS


def test_a_start_that_times_out_is_tried_again(lab, monkeypatch):
    wait, patience = RayProcess.wait_until_ready, [process.START_SECONDS, 0]

    def impatient_at_first(ray):
        monkeypatch.setattr(process, "START_SECONDS", patience.pop())
        wait(ray)

    monkeypatch.setattr(RayProcess, "wait_until_ready", impatient_at_first)
    lab.write("a.py", BARE_WIDTHS)
    printed = lab.launch("a.py", "--cpus-per-trial", 9999, status=2)
    assert printed.count("Ray did not start (no answer in 0 s). Trying again.") == 1
    assert printed.count("Error") == 1 and "No node has the 9999 CPUs" in printed
    assert not list(lab.results.rglob("manifest.json"))
    assert lab.processes() == []


@pytest.fixture
def starts(monkeypatch):
    """Stands in for the Ray process."""
    monkeypatch.setattr(executor, "RayProcess", made := mock.Mock())
    made.return_value.is_outdated = False
    return made


@pytest.mark.parametrize(
    ("flags", "error"),
    [([], RayRaised("timed out.")), (["--address", "auto"], RayEnded("timed out"))],
)
def test_a_ray_that_never_starts_is_no_mistake_of_the_users(lab, starts, flags, error):
    starts.return_value.wait_until_ready.side_effect = error
    lab.write("a.py", BARE_WIDTHS)
    printed = lab.launch("a.py", *flags, status=1)
    assert (starts.call_count, printed.count("Trying again")) == (3, 2)
    assert "Ray did not start in 3 tries (timed out)" in printed and "Error" not in printed
    assert study.run(lab.folder / "a.py", results=lab.results).is_empty()


def test_a_cluster_that_refuses_is_asked_once(lab, starts):
    starts.return_value.wait_until_ready.side_effect = RayRaised("the token is wrong")
    lab.write("a.py", BARE_WIDTHS)
    printed = lab.launch("a.py", "--address", "auto", status=2)
    assert "Could not join the Ray cluster at auto: the token is wrong" in printed
    assert starts.call_count == 1


@pytest.mark.parametrize(("top", "cards"), [("", ["0"]), ("os.environ[CARDS] = '1'", ["0", "1"])])
def test_ray_starts_before_the_space_loads_and_anew_if_that_chooses_the_cards(lab, top, cards):
    lab.environment["CUDA_VISIBLE_DEVICES"], started = "0", []
    lab.write("a.py", f"CARDS = 'CUDA_VISIBLE_DEVICES'\n{top}\n{BARE_WIDTHS}")

    def guarded(*_, env, **rest):
        started.append(env["CUDA_VISIBLE_DEVICES"])
        return mock.Mock()

    with (
        mock.patch.object(process, "Guarded", guarded),
        mock.patch.object(RayProcess, "wait_until_ready"),
        mock.patch.object(executor, "allocate", side_effect=study.Mistake("far enough")),
    ):
        lab.launch("a.py", status=2)
    assert started == cards


@pytest.mark.parametrize("flag", ["--dry-run", "--inline"])
def test_a_launch_that_needs_no_ray_starts_none(lab, starts, flag):
    lab.write("a.py", BARE_WIDTHS)
    lab.launch("a.py", flag)
    starts.assert_not_called()


def test_a_free_worker_goes_to_the_oldest_trial_that_has_none_starting():
    from study.running.tune.tuner import OldestFirst

    trials = [mock.Mock(status=status) for status in ("RUNNING", *["PENDING"] * 3)]
    tune, queue = mock.Mock(_trial_to_actor={trials[1]: "starting"}), OldestFirst()
    tune._actor_manager.is_actor_started = lambda worker: worker == "starting"
    for trial in trials:
        queue.on_trial_add(tune, trial)
    assert queue.choose_trial_to_run(tune) is trials[2]


def test_an_inline_command_with_no_gpu_sees_no_card(lab):
    lab.environment["CUDA_VISIBLE_DEVICES"] = "0"
    seen = 'repr(os.environ["CUDA_VISIBLE_DEVICES"])'
    lab.write("a.py", BARE_WIDTHS.replace("config.width, trial.seed", seen))
    lab.launch("a.py", "--inline", "--gpus-per-trial", 0)
    assert set(lab.calls()) == {"''"}
