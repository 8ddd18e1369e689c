import pytest

from tests.workspace import WIDTHS


def failing(condition, statement):
    return WIDTHS.replace(
        "    for epoch", f"    if {condition}:\n        {statement}\n    for epoch"
    )


@pytest.mark.parametrize(
    ("statement", "kind", "summary"),
    [
        ("sys.exit(0)", "error", "SystemExit: 0"),
        ("next(iter([]))", "error", "StopIteration"),
        ("trial.report(1, {'a': 'high'})", "error", "needs a name and one number"),
        ("trial.report(1.5, {'a': 1})", "error", "cannot be interpreted as an integer"),
        ("open(HERE / 'absent')", "error", "FileNotFoundError"),
        ("bytearray(2**60)", "out of memory", "out of memory: MemoryError"),
        ("import torch; torch.empty(2**58)", "out of memory", "out of memory: RuntimeError"),
    ],
)
def test_a_failure_is_named_and_the_others_go_on(lab, statement, kind, summary):
    lab.write("a.py", failing("config.width == 8", statement))
    lab.run("a.py")
    assert [failure.kind for failure in lab.failures] == [kind, kind]
    assert summary in lab.failures[0].summary
    assert statement in lab.failures[0].traceback
    assert "study/running" not in lab.failures[0].traceback
    assert set(lab.table("a")["width"]) == {16}


def test_one_broken_level_does_not_pass_for_a_broken_study(lab):
    source = failing("config.width == 8", "1 / 0").replace("16])", "16], rate=range(12))")
    lab.write("a.py", source)
    lab.run("a.py")
    assert (len(lab.failures), len(lab.selected("a", "score"))) == (24, 24)


def test_a_failed_evaluation_keeps_the_training_and_is_retried_alone(lab):
    probe = "def probe(config, trial):\n    return len((HERE / 'needed').read_text())\n\nspace ="
    source = WIDTHS.replace("space =", probe).replace("seeds=2", "evaluations={'probe': probe}")
    lab.write("a.py", source)
    lab.run("a.py")
    assert (len(lab.calls()), len(lab.failures), len(lab.selected("a", "score"))) == (2, 2, 2)
    lab.write("needed", "abc", header="")
    lab.run("a.py", retry_failed=True)
    assert (lab.calls(), lab.selected("a", "probe")) == ([], [(0, 3), (0, 3)])


def test_a_nan_loss_is_a_result_that_no_mean_counts(lab):
    lab.write("a.py", failing("config.width == 8", "trial.report(0, {'loss': float('nan')})"))
    lab.run("a.py")
    lab.calls()
    printed = lab.launch("a.py")
    assert "2 done, 0 to run, 2 diverged" in printed
    assert "width=8 seed=0; width=8 seed=1" in printed
    assert lab.calls() == []
    assert (
        lab.table("a").filter(width=8).select("metric", "selected").rows() == [("loss", False)] * 2
    )


def test_errors_show_once_and_wait_for_the_flag(lab):
    source = failing("config.width == 8 and not signalled('mended')", "raise KeyError(trial.seed)")
    lab.write("a.py", source)
    printed = lab.launch("a.py", "--inline", status=1)
    assert printed.count("Traceback") == printed.count("raise KeyError(trial.seed)") == 1
    assert "2 failed: KeyError" in printed
    assert lab.calls() == ["16 0", "16 1", "8 0", "8 1"]

    (lab.folder / "mended").touch()
    again = lab.launch("a.py", status=1)
    assert "python -m study.launch a.py --retry-failed" in again
    assert "Dashboard" not in again
    lab.run("a.py", retry_failed=True)
    assert lab.calls() == ["8 0", "8 1"]


def test_a_launch_stops_early_when_the_first_trials_all_fail(lab):
    lab.write("a.py", failing("True", "1 / 0"))
    printed = lab.launch("a.py", "--seeds", 100, "--inline", status=1)
    assert "the first trials all failed" in printed
    assert len(lab.calls()) == 6


def test_replay_gives_the_stored_numbers_and_notices_when_it_does_not(lab):
    lab.write("a.py", WIDTHS.replace("+ trial.seed", "+ __import__('torch').rand(())"))
    lab.run("a.py")
    before = sorted(lab.results.rglob("*"))
    trial = lab.table("a")["trial"][-1]
    assert "the stored numbers, value for value" in lab.launch("a.py", "--replay", trial[:8])
    lab.edit("a.py", "* epoch", "* epoch * 2")
    assert "made by other code" in lab.launch("a.py", "--replay", trial, status=1)
    assert sorted(lab.results.rglob("*")) == before


def test_a_trainable_that_only_returns_its_numbers_is_told_to_report(lab):
    lab.write("a.py", failing("True", "return {'score': 0.5}"))
    assert "4 failed: LookupError: The trainable reported nothing" in lab.run("a.py")


def test_failures_at_one_line_are_told_apart_by_their_causes(lab):
    lab.write(
        "a.py", failing("True", "raise KeyError(['left', 'right'][trial.seed], config.width)")
    )
    printed = lab.run("a.py")
    assert "2 failed: KeyError: ('left'" in printed and "2 failed: KeyError: ('right'" in printed
    assert printed.count("Traceback") == 1


def test_an_inline_trial_that_runs_too_long_fails_by_that_name_even_if_it_swallows_errors(lab):
    deaf = "try: time.sleep(99)\n        except BaseException: time.sleep(99)"
    lab.write("a.py", failing("config.width == 8", deaf).replace('weights={"at": epoch}', ""))
    printed = lab.run("a.py", seeds=1, trial_timeout=1)
    assert "1 failed: timed out: it ran for over --trial-timeout 1" in printed
    assert "retry_failed=True" in printed
    assert lab.selected("a", "score", "width") == [(16, 0, 48)]


def test_a_silent_trial_is_named_while_it_runs(lab, monkeypatch):
    monkeypatch.setattr("study.running.tracker.SILENCE_WITH_NO_PEER_SECONDS", 1)
    lab.write("a.py", failing("True", "time.sleep(2.2)"))
    printed = lab.run("a.py", seeds=1, only={"width": 8})
    assert "width=8 seed=0 (trial" in next(
        line for line in printed.splitlines() if "Silent" in line
    )
    assert not list(lab.results.rglob("*.log"))
