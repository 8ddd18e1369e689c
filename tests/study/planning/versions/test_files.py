"""A result depends on the files that its trial read, and on none that it wrote."""

import os
import pickle
import shutil
from unittest import mock

import numpy
import pytest

from study.planning.versions import digests
from study.running.worker import Worker

SPACE = """
import functools, glob, json, subprocess
HEAD

@dataclass(frozen=True)
class Config:
    width: int = 1
    FIELD

def train(config, trial):
    called(config.width)
    trial.report(1, {"score": float(READ)})

space = Space(train, Config(), grid(width=[1, 2]))
"""
LOAD = "def load():\n    return (HERE / 'in/x.csv').read_text()"
WAYS = {
    "open": ("", "open('in/x.csv').read()"),
    "on import": ("VALUE = (HERE / 'in/x.csv').read_text()", "VALUE"),
    "on import, the second time": (
        "unused = open('in/x.csv').read()\nVALUE = open('in/x.csv').read()",
        "VALUE",
    ),
    "cached": (f"@functools.cache\n{LOAD}", "load()"),
    "cached by the grid": (f"@functools.cache\n{LOAD}\nunused = load()", "load()"),
    "kept in a dict": (f"{LOAD}\nKEPT = {{}}", "KEPT.get(0) or KEPT.setdefault(0, load())"),
    "opened to update": ("", "open('in/x.csv', 'r+').read()"),
    "numpy": ("import numpy", "numpy.loadtxt(HERE / 'in/x.csv')"),
    "polars": ("import polars", "polars.read_csv(HERE / 'in/x.csv', has_header=False).item()"),
    "polars, by a computed path": (
        "import polars",
        "polars.scan_csv('in/%s.csv' % 'x', has_header=False).collect().item()",
    ),
    "pyarrow, by a computed path": (
        "import pyarrow.csv",
        "pyarrow.input_stream('in/%s.csv' % 'x').read()",
    ),
    "another python": ("", "subprocess.check_output([sys.executable, '-c', CHILD])"),
    "forked worker": (f"import multiprocessing\n{LOAD}", "in_a_pool()"),
}
HELPERS = """
CHILD = "print(open('in/x.csv').read())"
def in_a_pool():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(load)
"""


@pytest.fixture(autouse=True)
def from_its_folder(lab, monkeypatch):
    monkeypatch.chdir(lab.folder)
    lab.write("in/x.csv", "1", header="")


def write(lab, read, head="", field=""):
    lab.write("a.py", SPACE.replace("HEAD", head).replace("READ", read).replace("FIELD", field))


def scores(lab):
    return [value for _, value in lab.selected("a", "score")]


@pytest.mark.parametrize("way", WAYS)
def test_a_file_counts_by_its_content_however_it_is_read(lab, way):
    head, read = WAYS[way]
    write(lab, read, head + HELPERS)
    lab.run("a.py")
    os.utime(lab.folder / "in/x.csv", (0, 0))
    assert "0 to run" in lab.run("a.py")
    lab.write("in/x.csv", "9", header="")
    assert "Changed    in/x.csv" in lab.command("study.status")
    assert "Changed    in/x.csv" in lab.run("a.py")
    assert scores(lab) == [9, 9]


@pytest.mark.parametrize("field", ["Path = Path('in')", "str = 'in/x.csv'"])
def test_what_a_config_names_counts_though_no_read_is_seen(lab, field):
    write(lab, "subprocess.check_output('cat in/*', shell=True)", field=f"source: {field}")
    lab.run("a.py")
    lab.write("in/x.csv", "9", header="")
    lab.run("a.py")
    assert scores(lab) == [9, 9]


def test_each_cell_depends_on_its_own_file_and_none_on_the_grids(lab):
    for name, text in {"1.txt": "1", "2.txt": "2", "grid.json": "[1, 2]"}.items():
        lab.write(name, text, header="")
    write(lab, "open(f'{config.width}.txt').read()")
    lab.edit("a.py", "width=[1, 2]", "width=json.loads((HERE / 'grid.json').read_text())")
    lab.run("a.py")
    lab.calls()
    lab.write("grid.json", "[2, 1]", header="")
    lab.write("1.txt", "5", header="")
    lab.run("a.py")
    assert (lab.calls(), scores(lab)) == (["1"], [2, 5])


@pytest.mark.parametrize(
    "listed", ["os.listdir('in')", "glob.glob('in/*.csv')", "[*HERE.rglob('*.csv')]"]
)
def test_a_listing_counts_by_its_names(lab, listed):
    write(lab, f"sum(str(name).endswith('csv') for name in {listed})")
    lab.edit("a.py", "    called(", "    Path('in/stats.json').write_text('')\n    called(")
    lab.run("a.py")
    lab.write("notes.txt", "")
    assert "0 to run" in lab.run("a.py")
    lab.write("in/y.csv", "")
    lab.run("a.py")
    assert scores(lab) == [2, 2]


def test_a_file_that_was_looked_for_in_vain_counts_once_it_is_there(lab):
    head = "def load():\n    try: return open('more').read()\n    except OSError: return 0"
    write(lab, "load()", head)
    lab.run("a.py")
    lab.write("more", "3", header="")
    lab.run("a.py")
    assert scores(lab) == [3, 3]


@pytest.mark.parametrize(
    ("head", "asked", "before"),
    [
        ("", "os.path.exists('more') * 3", 0),
        ("", "(HERE / 'more').is_file() * 3", 0),
        ("", "os.access('more', os.R_OK) * 3", 0),
        ("from os.path import isfile\nHAS_MORE = isfile('more')", "HAS_MORE * 3", 0),
        ("", "os.path.getsize('in/x.csv')", 1),
        ("", "(HERE / 'in/x.csv').stat().st_size", 1),
        ("", "os.lstat('in/x.csv').st_size", 1),
    ],
)
def test_a_file_counts_if_only_its_presence_or_size_is_asked(lab, head, asked, before):
    write(lab, asked, head)
    lab.run("a.py")
    assert (scores(lab), "0 to run" in lab.run("a.py")) == ([before] * 2, True)
    for name in ("more", "in/x.csv"):
        lab.write(name, "111", header="")
    lab.run("a.py")
    assert scores(lab) == [3, 3]
    lab.write("more", "2", header="")
    assert "0 to run" in lab.run("a.py")


def test_a_path_that_is_asked_for_in_order_to_make_it_is_no_input(lab):
    head = """
if not os.path.exists("fetched"):
    subprocess.call(["touch", "fetched"])
def prepare(config):
    if not os.path.isdir("runs"):
        os.mkdir("runs")
    Path("runs/log").resolve().write_text("-")
    made = Path(f"{config.width}.txt")
    return made.exists() or subprocess.call(["touch", made])
"""
    write(lab, "prepare(config)", head)
    lab.run("a.py")
    shutil.rmtree(lab.folder / "runs")
    assert (scores(lab), "0 to run" in lab.run("a.py")) == ([0, 0], True)


def test_the_functions_that_tell_of_their_calls_are_as_the_originals_to_other_code(lab):
    (lab.folder / "link").symlink_to("in/x.csv")
    shutil.copy2("link", "copy", follow_symlinks=False)
    holder = type("Holder", (), {"stat": pickle.loads(pickle.dumps(os.stat))})()
    assert holder.stat(path="copy").st_size == 1
    assert os.lstat("copy").st_mtime_ns == os.lstat("link").st_mtime_ns


def test_many_files_count_as_their_folder(lab):
    for number in range(300):
        lab.write(f"in/many/{number % 10}/{number}.txt", "1", header="")
    write(lab, "sum(int(path.read_text()) for path in Path('in/many').glob('*/*'))")
    lab.run("a.py")
    assert max(path.stat().st_size for path in lab.results.glob("trials/*/*.json")) < 2000
    assert "0 to run" in lab.run("a.py")
    lab.write("in/many/7/297.txt", "2", header="")
    assert "Changed    in/many\n" in lab.run("a.py")
    assert scores(lab) == [301, 301]


def test_what_trials_write_is_no_input(lab):
    head = """
import tempfile, torch
def round_trip(config):
    os.makedirs(config.out, exist_ok=True)
    torch.save(time.time(), "best.pt")
    (config.out / f"{time.time()}.txt").write_text("1")
    with tempfile.TemporaryDirectory() as folder:
        torch.save(1, f"{folder}/w.pt")
        torch.load("best.pt"), os.listdir(config.out)
        return torch.load(f"{folder}/w.pt")
"""
    write(lab, "round_trip(config)", head, "out: Path = Path('runs')")
    lab.run("a.py")
    assert scores(lab) == [1, 1]
    assert "0 to run" in lab.run("a.py")


@pytest.mark.parametrize(
    ("library", "saving", "reading"),
    [
        ("safetensors.numpy", "save_file({'x': pixels}, path)", "load_file(path)['x']"),
        ("cv2", "imwrite(path, pixels)", "imread(filename=path, flags=0)"),
        ("h5py", "File(path, 'w').create_dataset('x', data=pixels)", "File(path)['x'][:]"),
    ],
)
def test_a_compiled_reader_is_seen_though_its_path_is_computed(lab, library, saving, reading):
    module = pytest.importorskip(library)
    computed = reading.replace("path", "'in/%s.png' % 'x'")
    write(lab, f"{library}.{computed}.sum()", f"import {library}")
    for value in (1, 2):
        pixels = numpy.full((1, 1), value, "uint8")
        eval(saving, {**vars(module), "path": "in/x.png", "pixels": pixels})
        lab.run("a.py")
        assert scores(lab) == [value] * 2
    assert "0 to run" in lab.run("a.py")


def test_what_polars_writes_and_reads_back_is_no_input(lab):
    head = """
import polars
def round_trip(config):
    polars.DataFrame({"a": [config.width]}).write_csv(path := "in/%s.csv" % "new")
    return polars.read_csv(path).item()
"""
    write(lab, "round_trip(config)", head)
    lab.run("a.py")
    assert (scores(lab), "0 to run" in lab.run("a.py")) == ([1, 2], True)


def test_a_folder_in_the_config_that_only_some_trials_write_to_is_no_input(lab):
    head = "os.makedirs('runs', exist_ok=True)\nLOG = open('runs/log', 'a', buffering=1)"
    write(lab, "LOG.write('-') if config.width == 1 else 1", head, "out: str = './runs'")
    lab.run("a.py")
    assert (scores(lab), "0 to run" in lab.run("a.py")) == ([1, 1], True)


def test_a_file_that_a_kept_edit_begins_to_read_counts_from_then_on(lab):
    write(lab, "open('in/x.csv').read()")
    lab.run("a.py")
    lab.edit("a.py", "x.csv", "y.csv")
    os.utime(lab.write("in/y.csv", "1", header=""), (0, 0))
    assert "0 to run" in lab.run("a.py", keep_results=True)
    lab.write("in/y.csv", "9", header="")
    lab.run("a.py")
    assert scores(lab) == [9, 9]


def test_an_edit_during_a_launch_mixes_nothing_and_the_next_launch_finishes(lab):
    edit = "subprocess.call('echo 9 > in/x.csv', shell=True)"
    write(lab, f"int(open('in/x.csv').read()) + {edit}")
    printed = lab.run("a.py")
    assert "Changed during the launch: in/x.csv" in printed and "1 trial did not run" in printed
    assert (scores(lab), lab.calls()) == ([1], ["1", "2"])
    lab.run("a.py")
    assert (scores(lab), lab.calls()) == ([9, 9], ["1"])


@pytest.mark.parametrize("keep", [False, True])
def test_a_checkpoint_resumes_only_with_the_files_that_it_read(lab, keep):
    source = """
        @dataclass(frozen=True)
        class Config: ...

        def train(config, trial):
            if (value := trial.restore()) is None:
                trial.checkpoint(value := float(open("in/x.csv").read()))
            if signalled("broken"):
                raise KeyboardInterrupt
            trial.report(1, {"score": value})

        space = Space(train, Config(), grid())
    """
    lab.write("a.py", source)
    broken = lab.write("broken", "")
    lab.run("a.py", most_jobs=1)
    broken.unlink()
    lab.write("in/x.csv", "9", header="")
    lab.run("a.py", keep_results=keep)
    assert scores(lab) == [1 if keep else 9]
    lab.write("in/x.csv", "7", header="")
    lab.run("a.py")
    assert scores(lab) == [7]


def test_a_tree_is_read_again_only_where_it_may_have_changed(lab, monkeypatch):
    monkeypatch.setattr(digests, "SETTLED_AFTER_NANOSECONDS", 0)
    other, read, reads = lab.write("in/y.csv", "1", header=""), digests._read, []
    monkeypatch.setattr(digests, "_read", lambda path: reads.append(path) or read(path))
    first = digests.digest_of(str(other.parent), ())
    assert (digests.digest_of(str(other.parent), ()), len(reads)) == (first, 2)
    before = other.stat()
    while other.stat().st_ctime_ns == before.st_ctime_ns:
        other.write_text("2")
        os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (digests.digest_of(str(other.parent), ()) != first, reads[2:]) == (True, [str(other)])


SWEEP = """
@dataclass(frozen=True)
class Config: ...
space = Space(Command(LINE), Config(), grid())
"""
PRINT = "print('{\"score\": %s}' % VALUE)"
SCRIPTS = {
    "a variable called space": (
        '"python t.py"',
        {"t.py": f"space = 'rgb'\nif __name__ == '__main__':\n    VALUE = 111\n    {PRINT}"},
    ),
    "a folder in uses": (
        '"python t.py", uses=["in"]',
        {"t.py": f"VALUE = open('in/v').read()\n{PRINT}", "in/v": "111"},
    ),
    "a copied script": (
        '"python t.py", writes=["out"]',
        {"t.py": f"from net import get\nVALUE = get()\n{PRINT}", "net.py": "def get(): return 111"},
    ),
    "a wrapper": (
        '"bash run.sh"',
        {"run.sh": 'N=t; python "$(dirname "$0")/$N".py', "t.py": f"VALUE = 111\n{PRINT}"},
    ),
    "a wrapper that shuts the hook out": (
        '"bash run.sh"',
        {
            "run.sh": 'D=$(dirname "$0"); PYTHONPATH=$D/src python "$D"/t.py',
            "t.py": f"from net import VALUE\n{PRINT}",
            "src/net.py": "VALUE = 111",
        },
    ),
    "sys.path": (
        '"python t.py"',
        {
            "t.py": f"import sys\nsys.path += [__file__[:-4] + 'src']\nfrom net import *\n{PRINT}",
            "src/net.py": "VALUE = 111",
        },
    ),
    "named by its settings": (
        '"python t.py --net net.get"',
        {
            "t.py": f"import net, pydoc, sys\nVALUE = pydoc.locate(sys.argv[2])()\n{PRINT}",
            "net.py": "def get(): return 111",
        },
    ),
}


@pytest.mark.parametrize("way", SCRIPTS)
def test_a_script_counts_with_all_that_it_runs_and_reads(lab, way):
    line, files = SCRIPTS[way]
    lab.write("a.py", SWEEP.replace("LINE", line))
    for name, text in files.items():
        lab.write(name, text, header="")
    lab.run("a.py")
    for name in (name for name in files if name.endswith(".py")):
        lab.write(name, f"# New.\ndef unused():\n    return 1\n{files[name]}", header="")
    if "net.py" in files and "settings" not in way:
        lab.edit("net.py", "# New.", "UNUSED = 1\nif __name__ == '__main__':\n    print(1)")
    assert "0 to run" in lab.run("a.py")
    (holder,) = [name for name in files if "111" in files[name]]
    lab.edit(holder, "111", "222")
    assert "Changed" in lab.command("study.status")
    lab.run("a.py")
    assert scores(lab) == [222]
    lab.edit(holder, "222", "222.0")
    assert "0 to run" in lab.run("a.py", keep_results=True)
    lab.edit(holder, "222.0", "333")
    lab.run("a.py")
    assert scores(lab) == [333]


def test_a_size_that_a_script_asks_counts(lab):
    lab.write("a.py", SWEEP.replace("LINE", '"python t.py"'))
    lab.write(
        "t.py", f"import os\nVALUE = os.path.getsize(__file__[:-4] + 'v')\n{PRINT}", header=""
    )
    for size in (1, 2):
        lab.write("v", "-" * size, header="")
        lab.run("a.py")
        assert scores(lab) == [size]


def test_what_a_script_wrote_stays_with_its_replaced_result(lab):
    lab.write("a.py", SWEEP.replace("LINE", '"python t.py"'))
    for value in (1, 2):
        script = f"VALUE = {value}\nopen('model.txt', 'w').write(str(VALUE))\n{PRINT}"
        lab.write("t.py", script, header="")
        lab.run("a.py")
    assert [p.read_text() for p in sorted(lab.results.glob("folders/*/model.txt"))] == ["2", "1"]
    lab.command("study.delete", "--stranded")
    assert [path.read_text() for path in lab.results.glob("folders/*/model.txt")] == ["2"]


@pytest.mark.parametrize(
    "writing", ["open('in/big', 'r+b').write(b'1')", "import torch; torch.save(1, 'in/big')"]
)
def test_a_script_cannot_write_through_a_link_to_what_it_uses(lab, writing):
    with (big := lab.folder / "in/big").open("wb") as file:
        file.truncate(2**25)
    lab.write("a.py", SWEEP.replace("LINE", '"python t.py", uses=["in"]'))
    lab.write("t.py", f"VALUE = 1\n{writing}\n{PRINT}", header="")
    assert "in/big is your own, and in uses=" in lab.run("a.py")
    assert big.read_bytes() == bytes(2**25)


def test_a_script_resumes_from_its_own_checkpoint_only_under_the_modules_that_made_it(lab):
    script = """
        import json, os, net
        if not os.path.exists("saved"):
            open("saved", "w").write(str(net.VALUE))
            print(json.dumps({"epoch": 1, "score": 0}))
            raise SystemExit(net.VALUE != 2)
        print(json.dumps({"epoch": 2, "score": 10 * int(open("saved").read())}))
    """
    lab.write("a.py", SWEEP.replace("LINE", '"python t.py"'))
    lab.write("t.py", script, header="")
    for value in (1, 3):
        lab.write("net.py", f"VALUE = {value}", header="")
        assert "1 failed" in lab.run("a.py")
    lab.run("a.py", retry_failed=True)
    assert scores(lab) == [30]


def test_a_folder_that_only_the_nodes_have_holds_no_result_back(lab):
    write(lab, "os.path.isdir('local') + len(os.listdir('local'))")
    run = Worker.run

    def on_a_node(worker, job):
        lab.write("local/x", "")
        outcome = run(worker, job)
        shutil.rmtree("local")
        return outcome

    with mock.patch.object(Worker, "run", on_a_node):
        for _ in range(2):
            lab.run("a.py")
            assert scores(lab) == [2, 2]
