"""Trainables that behave as scripts do, and trials that end badly, in one launch on Tune."""

from types import SimpleNamespace

import pytest

from tests.workspace import Workspace

SPACE = """
import argparse, ctypes, signal
import zoo

RATE = 0.1

class Numbers:
    def __len__(self):
        return 4

    def __getitem__(self, index):
        return index * RATE

@zoo.register
def small():
    return 6

@dataclass(frozen=True)
class Config:
    kind: str = ""

def loaded(context):
    from torch.utils.data import DataLoader

    return sum(DataLoader(Numbers(), num_workers=1, multiprocessing_context=context)) / 0.5

def flags():
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=6)
    return parser.parse_args().epochs

KINDS = {
    "spawn": lambda: loaded("spawn"),
    "forkserver": lambda: loaded("forkserver"),
    "flags": flags,
    "handler": lambda: signal.signal(signal.SIGUSR2, print) and 6 or 6,
    "registered": lambda: zoo.MODELS["small"](),
    "asks": input,
    "sleeps": lambda: time.sleep(10**6),
    "crashes": lambda: ctypes.string_at(0),
}

def train(config, trial):
    print("a line that the log must keep")
    trial.report(1, {"score": KINDS[config.kind]()})

def space(kinds: tuple[str, ...], rate: float = 0.1):
    global RATE
    RATE = rate
    return Space(train, Config(), grid(kind=kinds))
"""
ZOO = "MODELS = {}\ndef register(f):\n    MODELS[f.__name__] = f\n    return f\n"
SOUND = ["spawn", "forkserver", "flags", "handler", "registered"]


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    with Workspace(tmp_path_factory.mktemp("surroundings")) as lab:
        # As long as a scheduler may make it, which is too long for the path of a socket.
        (scratch := lab.folder / ("t" * 180)).mkdir()
        lab.environment["TMPDIR"] = str(scratch)
        lab.write("a.py", SPACE)
        lab.write("zoo.py", ZOO, header="")
        lab.spawn("study.launch", "a.py", "--set", f"kinds={','.join(SOUND)}", "--set", "rate=0.5")
        bad = ["--set", "kinds=sleeps,asks,crashes", "--name", "bad", "--trial-timeout", 3]
        yield SimpleNamespace(lab=lab, printed=lab.spawn("study.launch", "a.py", *bad, status=1))


def test_loaders_flags_signals_registries_and_the_spaces_arguments_all_work(seen):
    assert seen.lab.selected("a", "score", "kind") == [(kind, 0, 6) for kind in SOUND]


def test_a_spawned_loader_works_inline_too(seen):
    flags = ["--set", "kinds=spawn,flags", "--set", "rate=0.5", "--results", "inline"]
    assert "2/2 trials" in seen.lab.spawn("study.launch", "a.py", *flags, "--inline")


def test_each_bad_ending_has_its_name_and_its_log(seen):
    assert "1 failed: end of input" in seen.printed
    assert "1 failed: timed out: it ran for over --trial-timeout 3" in seen.printed
    assert "1 failed: its worker died 4 times with no progress, of SIGSEGV" in seen.printed
    assert "in string_at" in seen.printed
    assert "None" not in seen.printed and " 0 s left" not in seen.printed
    records = [
        path for path in seen.lab.results.glob("trials/*/*.json") if '"failed"' in path.read_text()
    ]
    assert len(records) == 3
    for record in records:
        assert record.with_suffix(".log").read_text().startswith("a line that the log must keep\n")


def test_only_the_crash_is_tried_again_without_the_flag(seen):
    plan = seen.lab.plan("a.py", set={"kinds": "sleeps,asks,crashes"}, name="bad")
    assert [job.training.levels for job in plan.jobs()] == [{"kind": "crashes"}]
