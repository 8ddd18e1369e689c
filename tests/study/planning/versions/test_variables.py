"""A result depends on the environment variables that the user's code read by name."""

import json
import os
import sys
import zipfile

import pytest

import study
from study.store import layout
from tests.study.planning.versions.test_files import scores, write
from tests.study.running.test_command import sweep
from tests.workspace import Workspace

GET = "def get():\n    return os.getenv('LR', '0')"
WAYS = {
    "getenv": ("", "os.getenv('LR', 0)"),
    "index": ("", "os.environ['LR'] if 'LR' in os.environ else 0"),
    "after a copy": ("", "dict(os.environ) and os.environ.get('LR', 0)"),
    "expanded": ("", "os.path.expandvars('$LR').replace('$LR', '0')"),
    "on import": (f"{GET}\nunused = get()\nVALUE = get()", "VALUE"),
    "cached": (f"@functools.cache\n{GET}", "get()"),
}


@pytest.mark.parametrize(("head", "read"), WAYS.values(), ids=WAYS)
def test_a_changed_variable_redoes_the_trials_that_read_it(lab, monkeypatch, head, read):
    write(lab, read, head)
    for value, calls in [("", 2), ("1", 2), ("1", 0), ("2", 2), ("", 0)]:
        monkeypatch.setenv("LR", value) if value else monkeypatch.delenv("LR", raising=False)
        printed = lab.run("a.py")
        assert (scores(lab), len(lab.calls())) == ([float(value or 0)] * 2, calls)
        assert "$LR" in printed or not (value and calls)


@pytest.mark.parametrize(
    ("head", "read"),
    [
        ("", "os.environ['SLURM_JOB_ID']"),
        ("", "len({**os.environ} | os.environ.copy() | dict(os.environ.items()))"),
        ("", "len({name: os.environ[name] for name in os.environ})"),
        ("unused = os.environ['OTHER']", "1"),
        ("import shutil", "shutil.get_terminal_size()[0] + len(os.path.expanduser('~'))"),
    ],
)
def test_other_variables_redo_nothing(lab, monkeypatch, head, read):
    write(lab, read, head)
    for value, calls in [("1", 2), ("2", 0)]:
        for name in ("SLURM_JOB_ID", "OTHER", "HOME"):
            monkeypatch.setenv(name, value)
        lab.run("a.py")
        assert len(lab.calls()) == calls


def test_a_scripts_variables_count_but_for_those_that_its_line_sets(lab, monkeypatch):
    script = 'print({"x": int(os.environ["LR"]) + int(os.environ["MODE"])})'
    sweep(lab, script, "MODE={level} python train.py {level} {seed}", levels=["10"])
    for value in (1, 2):
        monkeypatch.setenv("LR", str(value))
        lab.run("s.py")
        assert lab.selected("s", "x") == [(0, 10 + value)]
    assert not lab.plan("s.py").jobs()


def test_results_can_be_kept_through_a_change_and_the_next_is_still_seen(lab, monkeypatch):
    write(lab, "os.environ['LR']")
    for value, keep, score in [("1", False, 1), ("2", True, 1), ("2", False, 1), ("3", False, 3)]:
        monkeypatch.setenv("LR", value)
        lab.run("a.py", keep_results=keep)
        assert scores(lab) == [score] * 2


def test_torch_still_compiles_a_function_that_reads_a_variable(monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv("LR", "2")
    scaled = torch.compile(lambda x: x * int(os.environ["LR"]), backend="eager", fullgraph=True)
    assert scaled(torch.ones(1)).item() == 2


def test_an_export_holds_nothing_to_test_a_guess_against(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    digests = set()
    for secret in (b"the first secret", b"the second secret"):
        monkeypatch.setattr(layout, "NEW_SECRET", secret)
        with Workspace(tmp_path / secret.decode()) as lab:
            write(lab, "len(os.environ['TOKEN'])")
            lab.run("a.py")
            lab.command("study.export", "a", "--to", "a.zip")
        with zipfile.ZipFile(lab.folder / "a.zip") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        assert not any(b"hunter2" in content or secret in content for content in members.values())
        name = next(name for name in members if name.startswith("trials") and "json" in name)
        digests.add(json.loads(members[name])["inputs"]["$TOKEN in memory::"])
    assert len(digests) == 2


@pytest.mark.parametrize(
    ("source", "is_keyed"),
    [
        ("VALUE = 'hunter2'", True),
        ("VALUE = [{'password': 'hunter2'}]", True),
        ("class VALUE:\n    password = 'hunter2'", True),
        ("import numpy\nVALUE = (0.5, None, numpy.ones(2))", False),
    ],
)
def test_a_notebooks_text_is_keyed_and_its_numbers_are_not(lab, monkeypatch, source, is_keyed):
    monkeypatch.setitem(sys.modules, "__main__", main := type(sys)("__main__"))
    cell = "@__import__('dataclasses').dataclass(frozen=True)\nclass Config: width: int = 1\n"
    exec(f"{source}\n{cell}def train(config, trial): return VALUE", vars(main))
    space = study.Space(main.train, main.Config(), study.grid())
    assert len(hashes_under_two_keys(lab, monkeypatch, space)) == 1 + is_keyed


def test_a_text_that_space_sets_is_keyed(lab, monkeypatch):
    write(lab, "len(TOKEN)", "TOKEN = ''")
    function = "def space():\n    global TOKEN\n    TOKEN = 'HUNTER2'.lower()\n    return "
    lab.edit("a.py", "space = ", function)
    assert len(hashes_under_two_keys(lab, monkeypatch, "a.py")) == 2


def hashes_under_two_keys(lab, monkeypatch, space):
    found = set()
    for secret in (b"the first secret", b"the second secret"):
        monkeypatch.setattr(layout, "NEW_SECRET", secret)
        call, *_ = lab.plan(space, name="a").calls.values()
        found.add((call.code, call.planned.version))
    return found


@pytest.mark.parametrize("line", ["bash run.sh", "bash -c 'echo \"x=$LR\"'"])
def test_a_variable_that_a_shell_reads_counts(lab, monkeypatch, line):
    lab.write("run.sh", 'echo "x=${LR:-0}" $SLURM_JOB_ID', header="")
    sweep(lab, "", line, pattern=r"x=(?P<x>\d)")
    for value, job in [(1, 1), (2, 2), (2, 3)]:
        monkeypatch.setenv("LR", str(value))
        monkeypatch.setenv("SLURM_JOB_ID", str(job))
        assert ("0 to run" in lab.run("s.py")) == (job == 3)
        assert lab.selected("s", "x") == [(0, value)]
