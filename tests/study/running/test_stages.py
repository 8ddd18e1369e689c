import polars as pl

import analysis

STAGED = """
@dataclass(frozen=True)
class Config:
    gain: int = 1
    start: Stage | None = None

def train(config, trial):
    called(config.gain, trial.seed)
    if config.gain == 100 and signalled("broken"):
        raise ValueError("no good")
    total = trial.start_weights() or 0
    for epoch in (1, 2):
        total += config.gain + trial.seed
        trial.report(epoch, {"total": total}, weights=total)

warm = Stage("warm", train, Config(gain=100))
space = Space(train, Config(), grid(start=[None, warm], gain=[1, 2]), seeds=2)
"""


def test_a_stage_runs_once_a_seed_for_all_cells_and_studies(lab):
    lab.write("a.py", STAGED)
    lab.run("a.py")
    assert [call for call in lab.calls() if call.startswith("100")] == ["100 0", "100 1"]
    rows = lab.table("a").filter(
        pl.col("start") == "warm", pl.col("gain") == 2, pl.col("seed") == 1
    )
    assert rows.select("stage", "epoch", "value", "selected").rows() == [
        ("warm", 1, 101, False),
        ("warm", 2, 202, False),
        (None, 1, 205, False),
        (None, 2, 208, True),
    ]
    lab.write("b.py", "from a import *\nspace = Space(train, Config(start=warm), grid(gain=[3]))")
    lab.run("b.py")
    assert lab.calls() == ["3 0"]


def test_a_finished_trial_continues_as_a_stage_and_stages_chain(lab):
    lab.write("a.py", STAGED)
    lab.run("a.py")
    lab.calls()
    first = "Stage('first', train, Config(gain=2, start=warm))"
    lab.write(
        "b.py", f"from a import *\nspace = Space(train, Config(start={first}), grid(gain=[5]))"
    )
    lab.run("b.py")
    assert lab.calls() == ["5 0"]
    assert lab.table("b")["stage"].to_list() == ["warm", "warm", "first", "first", None, None]
    assert lab.selected("b", "total") == [(0, 214)]


def test_a_failed_stage_fails_its_dependants_by_name_until_it_is_retried(lab):
    lab.write("a.py", STAGED)
    broken = lab.write("broken", "")
    for _ in range(2):
        lab.run("a.py")
        assert [failure.summary for failure in lab.failures].count("its stage 'warm' failed") == 4
    assert len(lab.calls()) == 6
    assert "4 done, 0 running, 6 failed, 0 waiting" in lab.command("study.status")
    broken.unlink()
    lab.run("a.py", retry_failed=True)
    assert (len(lab.calls()), lab.failures, len(lab.selected("a", "total"))) == (6, [], 8)


def test_freed_or_damaged_stage_weights_are_made_again_only_when_needed(lab):
    lab.write("a.py", STAGED)
    lab.run("a.py", seeds=1)
    lab.calls()
    for weights in lab.results.rglob("*.pt"):
        weights.write_bytes(b"damaged")
    lab.run("a.py", seeds=1)
    assert lab.calls() == []
    lab.edit("a.py", "[1, 2]", "[1, 2, 3]")
    assert "Damaged" in lab.run("a.py", seeds=1)
    assert lab.calls() == ["100 0", "3 0", "3 0"]


def test_a_stage_that_keeps_no_weights_says_what_to_pass(lab):
    lab.write("a.py", STAGED.replace(", weights=total", ""))
    lab.run("a.py")
    assert len(lab.failures) == 4
    assert "The stage 'warm' reported no weights" in lab.failures[0].summary


def test_stages_start_first_and_then_the_longest_trials(lab):
    source = STAGED.replace("    gain: int = 1", "    gain: int = 1\n    epochs: int = 1")
    lab.write("a.py", source.replace("gain=[1, 2])", "gain=[1]) + grid(gain=[2], epochs=[9])"))
    lab.run("a.py", seeds=1)
    assert (lab.folder / "calls.txt").read_text().split()[::2] == ["100", "2", "1", "1"]


def test_a_replay_first_replays_a_stage_whose_weights_were_freed(lab):
    lab.write("a.py", STAGED)
    lab.run("a.py", seeds=1)
    trial = lab.table("a").filter(start="warm", gain=2)["trial"][0]
    lab.calls()
    assert "value for value" in lab.run("a.py", replay=trial)
    assert lab.calls() == ["2 0"]
    lab.command("study.free", "a")
    assert "value for value" in lab.run("a.py", replay=trial)
    assert lab.calls() == ["100 0", "2 0"]
    assert not list(lab.results.rglob("*.pt"))


def test_a_stage_that_cannot_make_its_freed_weights_again_fails_only_what_needs_them(lab):
    lab.write("a.py", STAGED)
    lab.run("a.py", seeds=1)
    for weights in lab.results.rglob("*.pt"):
        weights.unlink()
    lab.edit("a.py", "[1, 2]", "[1, 2, 3]")
    lab.write("broken", "")
    assert "ValueError: no good" in lab.run("a.py", seeds=1)
    assert [failure.summary for failure in lab.failures] == ["its stage 'warm' failed"]
    assert len(lab.selected("a", "total")) == 5


def test_a_claim_reads_a_stage_as_the_table_does_when_its_numbers_were_damaged(lab):
    claim = "Claim('C', 'C', [Score('total', {'start': 'warm'}, stage='warm') > 0])"
    lab.write("a.py", STAGED.replace("seeds=2", f"seeds=2, claims=[{claim}]"))
    lab.run("a.py")
    for trial in lab.plan("a.py").manifest.cells[-1].stages[0].trials:
        next(lab.results.glob(f"trials/{trial}/*.parquet")).write_bytes(b"")
    assert analysis.verdicts("a", lab.results)["verdict"].item() == "not run"
    lab.run("a.py")
    assert analysis.verdicts("a", lab.results)["ours"].item().startswith("201 [")
