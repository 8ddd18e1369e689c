"""Trainables that behave as scripts do. tune/test_launch.py runs them on Tune."""

SCRIPTS = """
import argparse, multiprocessing, signal
import zoo

RATE = 0.1
FACTOR = int((HERE / "factor.txt").read_text())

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

def loaded():
    from torch.utils.data import DataLoader

    return sum(DataLoader(Numbers(), num_workers=1, multiprocessing_context="spawn")) / 0.5

def pooled(context):
    with multiprocessing.get_context(context).Pool(1) as pool:
        return sum(pool.map(Numbers().__getitem__, range(4))) / 0.5

def flags():
    parser = argparse.ArgumentParser()
    parser.add_argument("--epochs", type=int, default=6)
    return parser.parse_args().epochs

KINDS = {
    "loader": loaded,
    "spawn": lambda: pooled("spawn"),
    "forkserver": lambda: pooled("forkserver"),
    "flags": flags,
    "files": lambda: FACTOR * int((HERE / "labels.txt").read_text()),
    "handler": lambda: signal.signal(signal.SIGUSR2, print) and 6 or 6,
    "registered": lambda: zoo.MODELS["small"](),
}

def train(config, trial):
    trial.report(1, {"score": KINDS[config.kind]()})

def space(rate: float = 0.1):
    global RATE
    RATE = rate
    return Space(train, Config(), grid(kind=list(KINDS)), seeds=1)
"""
ZOO = "MODELS = {}\ndef register(f):\n    MODELS[f.__name__] = f\n    return f\n"


def write_scripts(lab):
    lab.write("scripts.py", SCRIPTS)
    lab.write("zoo.py", ZOO, header="")
    lab.write("factor.txt", "2", header="")
    lab.write("labels.txt", "3", header="")


def check_edits_are_seen(lab, space, scores, *flags):
    """After a launch on Ray whose trials scored a factor of 2 times labels of 3."""
    assert ", 0 to run" in lab.launch(space, *flags)
    for name, score in (("labels.txt", 10), ("factor.txt", 25)):
        lab.write(name, "5", header="")
        lab.launch(space, *flags, "--inline")
        assert set(scores()) == {score}
        assert ", 0 to run" in lab.launch(space, *flags)


def test_a_spawned_process_and_a_parser_of_flags_work_inline(lab):
    write_scripts(lab)
    flags = ["--only", "kind=spawn,flags", "--set", "rate=0.5", "--inline"]
    lab.spawn("study.launch", "scripts.py", *flags)
    assert lab.selected("scripts", "score", "kind") == [("spawn", 0, 6), ("flags", 0, 6)]


def test_a_trial_never_reads_back_what_another_has_overwritten(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    source = """
        import subprocess
        @dataclass(frozen=True)
        class Config:
            name: str = ""

        def train(config, trial):
            for epoch in (1, 2):
                Path("best.pt").write_text(config.name)
                if epoch == 2 and config.name == "1":
                    other = "-m study.launch a.py --inline --only name=2 --name b".split()
                    subprocess.run([sys.executable, *other], env=OUTSIDE, check=True)
                assert os.path.exists("best.pt")
                trial.report(epoch, {"score": float(Path("best.pt").read_text())})

        OUTSIDE = dict(os.environ)
        space = Space(train, Config(), grid(name=["1", "2"]))
    """
    lab.write("a.py", source)
    assert "Another trial has overwritten best.pt" in lab.run("a.py", only={"name": "1"})
    assert (lab.selected("a", "score"), lab.selected("b", "score")) == ([(0, 2)], [(0, 2)])
