import sys
from dataclasses import make_dataclass

import pytest

import analysis
from study import Command, Mistake
from study.spec.command import filled

SPACE = """
@dataclass(frozen=True)
class Config:
    level: str = "1"

space = Space(Command({line!r}, **{options!r}), Config(), grid(level={levels!r}), seeds={seeds})
"""
ARGUMENTS = "import json, os, subprocess, sys, time\n_, level, seed = sys.argv\n"


def sweep(lab, script, line="python train.py {level} {seed}", levels=("1",), seeds=1, **options):
    lab.write("train.py", script, header=ARGUMENTS)
    lab.write("s.py", SPACE.format(line=line, options=options, levels=list(levels), seeds=seeds))


def failure(lab, **flags):
    lab.run("s.py", **flags)
    (found,) = lab.failures
    return found


def test_a_level_stays_one_argument_and_each_trial_has_a_folder(lab):
    levels = ["a b", "'; touch x", "$HOME {seed}", "", "é\n*"]
    script = """
        assert not os.listdir()
        open("level.txt", "w").write(level)
        print("50%", end="", file=sys.stderr)
        print(json.dumps({"length": len(level), "val": {"seed": int(seed)}, "note": "text"}))
    """
    sweep(lab, script, levels=levels, seeds=2)
    lab.run("s.py")
    assert lab.selected("s", "length") == [
        (seed, len(level)) for level in levels for seed in (0, 1)
    ]
    assert lab.selected("s", "val/seed")[:2] == [(0, 0), (1, 1)]
    written = [path.read_text() for path in lab.results.glob("folders/*/level.txt")]
    assert sorted(written) == sorted(levels * 2)


def test_named_files_reach_the_script_and_are_never_overwritten(lab):
    (lab.folder / "pictures").mkdir()
    for name in ("pictures/n.txt", "small.txt"):
        (lab.folder / name).write_text("4")
    script = """
        print(json.dumps({"sum": int(open("pictures/n.txt").read()) + int(open(level).read())}))
        open(level, "w").write("0")
    """
    sweep(lab, script, levels=["small.txt"], seeds=2, uses=["pictures"])
    lab.run("s.py")
    assert lab.selected("s", "sum") == [(0, 8), (1, 8)]
    assert (lab.folder / "small.txt").read_text() == "4"


@pytest.mark.parametrize("line", ["python train.py", "python -m train"])
def test_a_script_finds_its_modules_and_leaves_no_bytecode(lab, line):
    lab.write("parts/score.py", "VALUE = 22", header="")
    script = 'from parts.score import VALUE\nprint(json.dumps({"x": VALUE}))'
    sweep(lab, script, line + " {level} {seed}")
    lab.run("s.py")
    assert lab.selected("s", "x") == [(0, 22)]
    assert not list(lab.folder.rglob("__pycache__"))


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="Hydra 1.3 cannot start on Python 3.14")
def test_a_hydra_script_and_its_config_files(lab):
    sweep(lab, "", "python app.py optim.lr={level} +seed={seed}", ["0.5"], pattern=r"x=(?P<x>\S+)")
    script = """
        import hydra, logging

        @hydra.main(config_path="conf", config_name="config", version_base=None)
        def main(config):
            logging.info("x=%s", config.optim.lr * config.scale)

        main()
    """
    lab.write("app.py", script, header="")
    lab.write("conf/config.yaml", "scale: 3\noptim:\n  lr: 0.1\n", header="")
    lab.run("s.py")
    assert lab.selected("s", "x") == [(0, 1.5)]


@pytest.mark.parametrize(
    ("ending", "summary"),
    [
        ("print('{\"x\": 1}'); 1 / 0", "status 1: ZeroDivisionError"),
        ("", "printed no report"),
        ("os.kill(os.getpid(), 11)", "SIGSEGV"),
        ("input()", "EOFError"),
        ("print('acc: high')", "acc is 'high', and no number"),
    ],
)
def test_a_failing_or_silent_script_shows_its_last_lines(lab, ending, summary):
    sweep(lab, f"print('last words')\ntime.sleep(0.05)\n{ending}", pattern=r"acc: (?P<acc>\S+)")
    found = failure(lab)
    assert summary in found.summary
    assert "last words" in found.traceback
    assert "last words" in next(lab.results.glob("trials/*/*.log")).read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("python train.py {levl}", "Did you mean 'level'"),
        ("python train.py", r"Put \{level\} in the command"),
        ("python trian.py {level}", "needs trian.py"),
        ("pyton train.py {level}", "no program pyton"),
        ("python train.py {level} > out", "no shell"),
        ("python 'train.py {level}", "No closing quotation"),
        ("python train.py {level", "cannot be read"),
    ],
)
def test_a_bad_command_is_refused_in_the_plan(lab, line, message):
    sweep(lab, "", line, levels=["1", "2"])
    with pytest.raises(Mistake, match=message):
        lab.run("s.py")


def test_an_optional_flag_is_an_argument_only_if_its_field_is_true():
    config = make_dataclass("Config", ["amp", "init"])
    words = Command("x {amp:?--amp} {init:?--init={init}} ''").words
    assert filled(words, config(True, "a b"), 0) == ["x", "--amp", "--init=a b", ""]
    assert filled(words, config(False, None), 0) == ["x", ""]
    with pytest.raises(Mistake, match="would turn --amp on"):
        filled(words, config("False", None), 0)


def test_a_metrics_file_is_the_trials_own_and_its_port_can_be_taken(lab):
    lab.write("log.csv", "epoch,port\n9,0\n", header="")
    script = """
        import socket
        port = os.environ["MASTER_PORT"]
        assert port == os.environ["PET_MASTER_PORT"]
        socket.create_server(("127.0.0.1", int(port))).close()
        print(f"epoch,port\\n1,{port}", file=open(level, "a"))
        print('{"port": 1}')
    """
    sweep(lab, script, levels=["log.csv"], metrics_file="log.csv")
    lab.run("s.py")
    ((epoch, port),) = lab.table("s").select("epoch", "value").rows()
    assert epoch == 1 and port > 1024
    assert (lab.folder / "log.csv").read_text() == "epoch,port\n9,0\n"


def test_the_manuals_example_goes_from_a_script_to_effects(lab):
    from tests.test_docs import ROOT, examples

    (lab.folder / "train.py").write_text((ROOT / "examples/script/train.py").read_text())
    lab.write("sweep.py", examples("scripts.md")[0], header="")
    lab.run("sweep.py", seeds=1)
    effects = analysis.factor_effects("sweep", "acc", lab.results)
    assert effects.select("term", "n").rows() == [("rate", 1), ("batch", 1), ("rate:batch", 1)]
    assert effects["estimate"][0] > 0
