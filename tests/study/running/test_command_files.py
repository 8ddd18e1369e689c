"""A script's trial has its own files, and keeps them through an interruption."""

import hashlib
from dataclasses import make_dataclass

import pytest

from study import Mistake
from study.planning import invocation
from study.planning.programs import Programs
from study.running import read_only, workdir
from study.spec.command import Command
from tests.study.running.test_command import failure, sweep

LARGE = "7".ljust(invocation.SMALL_BYTES + 1)
ANY_ARGUMENTS = "import json, os, sys\nfrom pathlib import Path\n"


@pytest.fixture
def project(lab):
    files = {"model.pt": LARGE, "runs/last.txt": "7", "data/a/n.txt": "7", "data/all.bin": LARGE}
    for name, text in files.items():
        lab.write(name, text, header="")
    return lab


def checksums(lab):
    paths = (path for path in lab.folder.rglob("*") if not path.is_relative_to(lab.results))
    return {path: path.is_file() and hashlib.md5(path.read_bytes()).digest() for path in paths}


def scores(lab, script, line, **options):
    """Of two seeds, which must leave the user's files as they were."""
    sweep(lab, "", line, seeds=2, **options)
    lab.write("train.py", script, header=ANY_ARGUMENTS)
    before = checksums(lab)
    lab.run("s.py")
    assert not lab.failures
    assert checksums(lab) == before
    return [value for _, value in lab.selected("s", "x")]


@pytest.mark.parametrize("word", ["model.pt", "--out=runs", "{}/runs", "{}/new", "~/new"])
def test_a_path_that_trials_would_share_is_asked_about(project, word):
    sweep(project, "", f"python train.py {word.format(project.folder)}")
    with pytest.raises(Mistake, match=r"all trials would share.*writes=\["):
        project.run("s.py")


@pytest.mark.parametrize("name", ["model.pt", "runs/last.txt", "{}/runs/last.txt", "../up/new.txt"])
def test_what_a_script_writes_starts_empty_in_each_trial(project, name):
    name = name.format(project.folder)
    script = """
        print(json.dumps({"x": os.path.exists(sys.argv[1])}))
        Path(sys.argv[1]).write_text("mine")
    """
    assert scores(project, script, f"python train.py {name}", writes=[name]) == [0, 0]
    assert len(list(project.results.glob(f"folders/*/**/{name.rpartition('/')[2]}"))) == 2


def test_with_writes_a_scripts_own_folder_is_the_trials(project):
    project.write("helper.py", "VALUE = 3", header="")
    script = """
        import helper
        print(json.dumps({"x": helper.VALUE + len(os.listdir(Path(__file__).parent / "runs"))}))
        (Path(__file__).parent / "runs/last.txt").write_text("mine")
    """
    assert scores(project, script, "python train.py", writes=["runs"]) == [3, 3]


@pytest.mark.parametrize("uses", ["data", "."])
def test_a_used_folder_is_whole_and_takes_no_writes(project, uses):
    script = """
        files = [path for path in Path("data").rglob("*") if path.is_file()]
        print(json.dumps({"x": sum(int(path.read_text().strip()) for path in files)}))
        Path("data/a/n.txt").write_text("0")
        Path("data/cache.txt").write_text("100")
    """
    assert scores(project, script, "python train.py", uses=[uses]) == [14, 14]
    left = {path.name for path in project.results.glob("folders/*/**/*.*")}
    assert left == {"n.txt", "cache.txt", ".reports"}


def test_an_output_within_a_folder_of_very_many_files_is_the_trials(project, monkeypatch):
    monkeypatch.setattr(invocation, "MOST_FILES", 1)
    script = """
        print(json.dumps({"x": len(list(Path("data").rglob("*.*")))}))
        Path(sys.argv[1]).write_text("mine")
    """
    assert scores(project, script, "python train.py data/a/out.txt", uses=["data"]) == [2, 2]


def test_a_linked_folder_survives_a_file_within_it_being_used_too(project, monkeypatch):
    monkeypatch.setattr(invocation, "MOST_FILES", 1)
    script = 'print(json.dumps({"x": int(open(sys.argv[1]).read())}))'
    uses = ["data", "data/a/n.txt"]
    assert scores(project, script, "python train.py data/a/n.txt", uses=uses) == [7, 7]


@pytest.fixture(params=[*read_only.WAYS, None])
def way(request, monkeypatch):
    monkeypatch.setattr(read_only, "WAYS", [request.param] if request.param else [])
    if read_only.way_here.__wrapped__() != request.param:
        pytest.skip(f"This system does not allow {request.param}.")
    monkeypatch.setattr(workdir, "way_here", lambda: request.param)
    return request.param


@pytest.mark.parametrize("most_files", [1, 5000])
def test_a_shell_cannot_change_what_is_used(project, way, most_files, monkeypatch):
    monkeypatch.setattr(invocation, "MOST_FILES", most_files)
    for name in ("data/.hidden/n.txt", "far/n.txt", "further/n.txt"):
        project.write(name, "7", header="")
    (project.folder / "data/far").symlink_to("../far")
    (project.folder / "far/further").symlink_to("../further")
    (project.folder / "far/again").symlink_to(".")
    shell = """
        x=$(cat model.pt data/all.bin data/.hidden/n.txt data/far/further/n.txt | tr -d ' ')
        for file in model.pt data/all.bin data/.hidden/n.txt data/far/further/n.txt; do
            echo lost >> $file; truncate -s 0 $file; echo lost > $file
        done
        mv data/a/n.txt data/far/moved.txt; rm data/far/n.txt; mkdir data/.hidden/new
        kept=$(mktemp) && echo "{'x': $x}" > $kept && mv $kept out.txt && cat out.txt
    """
    project.write("run.sh", shell, header="")
    assert scores(project, "", "bash run.sh", uses=["data", "model.pt"]) == [7777, 7777]


def test_what_can_be_neither_copied_nor_protected_is_refused(project, monkeypatch):
    monkeypatch.setattr(workdir, "way_here", lambda: None)
    monkeypatch.setattr(workdir, "SHARE_OF_FREE_DISK", 0)
    sweep(project, "print({'x': 1})", uses=["model.pt"])
    assert "model.pt is too large to copy" in failure(project).summary


def test_a_wrapper_finds_its_script_a_parent_folder_and_its_variables(lab):
    lab.write("data/n.txt", "7", header="")
    lab.write("code/lib/extra.py", "VALUE = 100", header="")
    lab.write("code/run.sh", "stty size && python train.py", header="")
    script = """
        import extra
        print({"x": int(open("../data/n.txt").read()) + int(os.environ["LEVEL"]) + extra.VALUE})
    """
    lab.write("code/train.py", script, header=ANY_ARGUMENTS)
    line = "LEVEL={level} PYTHONPATH=lib bash run.sh"
    sweep(lab, "", line, levels=["10"], uses=["train.py", "../data"])
    (lab.folder / "s.py").rename(lab.folder / "code/s.py")
    lab.run("code/s.py")
    assert lab.selected("s", "x") == [(0, 117)]


def test_a_wrapper_that_changes_to_its_own_folder_is_asked_about_and_then_copied(project):
    project.write("run.sh", 'cd "$(dirname "$0")" && python train.py', header="")
    script = 'print({"x": 1})\nPath("model.pt").write_text("mine")'
    with pytest.raises(Mistake, match="changes to its own folder"):
        scores(project, script, "bash run.sh")
    assert scores(project, script, "bash run.sh", uses=["run.sh", "train.py"]) == [1, 1]


def test_the_plan_knows_each_seeds_inputs_and_how_they_are_brought(project):
    for name in ("train.py", "split0.txt", "split12.txt", "splits.txt"):
        project.write(name, "")
    line = "python train.py split{seed}.txt --init model.pt --out runs"
    command = Command(line, uses=["model.pt"], writes=["runs"])
    program = Programs(project.folder / "s.py").of(command, make_dataclass("Config", [])())
    assert program.linked == ("model.pt",)
    assert program.copied == ("train.py", "split0.txt", "split12.txt")
    assert {path.name for path in program.inputs} == {*program.linked, *program.copied}
    assert (
        program.name
        == "study.Command(python train.py 'split{seed}.txt' --init model.pt --out runs)"
    )


INTERRUPTED = """
    attempt = 2 if os.path.exists("checkpoint") else 1
    for epoch in range({start} if attempt == 2 else 1, 5):
        print(json.dumps({report}))
        open("checkpoint", "w").close()
        if epoch == 3 and not os.path.exists(os.environ["MARK"]):
            open(os.environ["MARK"], "w").close()
            os.kill(os.getpid(), 9)
"""


@pytest.fixture
def interrupted(lab, monkeypatch, tmp_path_factory):
    def run(start, report='{"epoch": epoch, "x": attempt}', before=""):
        monkeypatch.setenv("MARK", str(tmp_path_factory.mktemp("mark") / "killed"))
        sweep(lab, f"\n    {before}" + INTERRUPTED.format(start=start, report=report))
        assert "SIGKILL" in failure(lab).summary

    return run


def curve_after_launch(lab):
    lab.run("s.py", retry_failed=True)
    assert not lab.failures
    return lab.table("s")["value"].to_list()


@pytest.mark.parametrize(("start", "curve"), [(4, [1, 1, 1, 2]), (3, [1, 1, 2, 2]), (1, [2] * 4)])
def test_an_interrupted_script_goes_on_or_replaces_its_reports(lab, interrupted, start, curve):
    interrupted(start)
    assert curve_after_launch(lab) == curve


@pytest.mark.parametrize("options", [{"report": '{"x": attempt}'}, {"before": "os.mkdir('out')"}])
def test_a_script_with_no_epochs_or_that_refuses_its_folder_starts_afresh(
    lab, interrupted, options
):
    interrupted(4, **options)
    assert curve_after_launch(lab) == [1] * 4


def test_another_version_starts_in_an_empty_folder(lab, interrupted):
    interrupted(4)
    lab.edit("train.py", '"x": attempt', '"x": 10 * attempt')
    assert curve_after_launch(lab) == [10] * 4


@pytest.mark.parametrize(
    "writing",
    [
        "(HERE / 'runs/last.txt').write_text('mine')",
        "(HERE / 'runs/last.txt').unlink()",
        "Path('new').write_text('mine'); os.replace('new', HERE / 'runs/last.txt')",
        "import shutil; shutil.rmtree(HERE / 'runs')",
    ],
)
def test_a_script_replaces_no_file_of_the_users_by_a_path_that_it_makes(project, writing):
    sweep(project, f"from pathlib import Path\nHERE = Path(__file__).parent\n{writing}")
    assert "This trial did not make" in failure(project).summary
    assert (project.folder / "runs/last.txt").read_text() == "7"


def test_a_script_replaces_its_own_files_and_not_another_trials(lab):
    script = """
        import tempfile
        with tempfile.TemporaryDirectory() as folder:
            subprocess.call(f"echo 1 > {folder}/by-a-shell", shell=True)
        print(seed, file=open(__file__ + ".log", "a"), flush=True)
        for epoch in (1, 2):
            print(seed, file=open(__file__ + ".best", "w"), flush=True)
        print({"x": 1})
    """
    sweep(lab, script, seeds=2)
    assert "train.py.best" in failure(lab).summary
    written = [(lab.folder / f"train.py.{name}").read_text() for name in ("best", "log")]
    assert (written, lab.selected("s", "x")) == (["0\n", "0\n1\n"], [(0, 1)])


def test_an_absolute_path_in_uses_takes_no_writes(project, way):
    data = project.folder / "data"
    shell = f"echo lost > {data}/a/n.txt; touch {data}/new" if way else "true"
    script = f"""
        os.system({shell!r})
        try:
            Path({str(data)!r}, "cache").write_text("mine")
        except PermissionError:
            print({{"x": Path({str(data)!r}, "a/n.txt").read_text()}})
    """
    assert scores(project, script, "python train.py", uses=[str(data)]) == [7, 7]
