import itertools
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
from study import Mistake, load_weights
from study.store.housekeeping.privacy import without_folders
from study.store.records import checksum
from tests.study.design.test_search import BOWL
from tests.study.planning.test_ownership import BOTH, CLASSES
from tests.study.store.housekeeping.studies import (
    BASE,
    command,
    contents,
    exported,
    killed_at,
    launched,
    numbers,
)
from tests.workspace import WIDTHS

pytestmark = pytest.mark.filterwarnings("error:Damaged")


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_an_export_carries_its_stages_attachments_and_the_studies_that_its_claims_read(ada, bob):
    printed = ada.command("study.export", "reader", "--to", "out/r.zip")
    assert "also holds base (demo)" in printed
    printed = ada.command("study.merge", "out/r.zip", "--results", bob.results)
    assert "Added base (demo), reader (demo)" in printed and "8 trials" in printed
    for name in ("base", "reader"):
        assert bob.table(name).equals(ada.table(name))
    assert analysis.verdicts("reader", bob.results)["verdict"].to_list() == ["supported"]
    assert len(analysis.load_attachments("base", "seen", bob.results)) == 4
    assert not list(bob.results.rglob("*.pt"))
    shutil.unpack_archive(ada.folder / "out/r.zip", bob.folder / "unpacked")
    assert analysis.load("base", bob.folder / "unpacked").equals(ada.table("base"))

    before = contents(bob.results)
    assert "Already here" in command("merge", str(ada.folder / "out/r.zip"), results=bob.results)
    assert contents(bob.results) == before
    command("merge", exported(ada, "base", weights=True), results=bob.results)
    assert load_weights(bob.table("base")["trial"][0], bob.results) == 2
    assert launched(bob).table("reader").equals(ada.table("reader"))
    assert len(list(bob.results.glob("trials/*/*.json"))) == 8


def test_a_folder_of_the_first_release_merges_with_its_failure_and_its_divergence(bob):
    kept = Path(__file__).parents[3] / "fixtures/format_1/results"
    before = contents(kept)
    command("merge", str(kept), results=bob.results)
    assert analysis.load("kept", bob.results).equals(analysis.load("kept", kept))
    assert {state.name for state in bob.states} == {"done", "failed", "diverged"}
    assert contents(kept) == before


def test_an_export_names_none_of_the_owners_folders_and_keeps_its_cells_apart(lab, bob):
    source = """
        @dataclass(frozen=True)
        class Config:
            model: str = ""
            notes: Path = HERE / "Ada's notes" / "n.txt"

        def train(config, trial):
            print(HERE)
            if "absent" in config.model:
                open(config.model.partition("@")[2])
            trial.report(1, {"/val/length": len(config.model) + trial.seed})

        models = [f"net@{HERE}/{folder}/w.pt" for folder in ("one", "my others", "absent")]
        rule = Selection(maximize="/val/length")
        claim = Claim("C", "More", [Score("/val/length", {"model": models[1]}) > 0])
        space = Space(train, Config(), grid(model=models), selection=rule, claims=[claim], seeds=2)
    """
    lab.write("a.py", source)
    lab.run("a.py")
    path = exported(lab, "a")
    everything = b"".join(members(path).values())
    for word in (lab.folder.name, lab.folder.parent.name, "others", "Ada", "absent"):
        assert word.encode() not in everything
    command("merge", path, results=bob.results)
    table = bob.table("a")
    assert table.drop("model").equals(lab.table("a").drop("model"))
    assert table["model"].n_unique() == 2 and table["model"].str.ends_with("/w.pt").all()
    assert analysis.verdicts("a", bob.results)["verdict"].to_list() == ["supported"]
    assert bob.failures[0].summary.startswith("FileNotFoundError")
    assert "Already here" in command("merge", path, results=lab.results)


@given(
    st.lists(st.sampled_from(["secret", ".secret", "My secret (2)", "é-secret.d"]), min_size=1),
    st.sampled_from(["{}", "net@{}", "python a.py --data {} --fast", "--data={}", "no '{}' here"]),
)
def test_no_folder_survives_wherever_its_path_stands(folders, text):
    stored = json.dumps({"path": [text.format(f"/{'/'.join(folders)}/w.pt")]}).encode()
    cleared = without_folders(stored)
    (path,) = json.loads(cleared)["path"]
    before, _, after = text.partition("{}")
    assert "secret" not in path and path.startswith(before) and path.endswith(f"/w.pt{after}")
    assert without_folders(cleared) == cleared


@pytest.mark.parametrize(
    "text", ["val/top/1", "hf/me/net", "https://a.org/b/c", "a / b / c", "../a/b", "</b></i>"]
)
def test_other_slashes_stay(text):
    assert json.loads(without_folders(json.dumps(text).encode())) == text


def test_a_home_and_a_password_are_masked_wherever_they_stand(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    for text in ("/home/ada", "in /home/ada.", "-I/home/ada/ada/x", "s3://me:ada@bucket/results"):
        assert b"ada" not in without_folders(json.dumps(text).encode())


def test_a_merged_search_goes_on_from_its_points(lab, bob):
    lab.write("a.py", BOWL.replace("seeds=2", "seeds=1"))
    lab.run("a.py", budget=4)
    command("merge", exported(lab, "a"), results=bob.results)
    path = "studies/a/demo/searches.json"
    assert json.loads(contents(bob.results)[path]) == json.loads(contents(lab.results)[path])
    shutil.copy(lab.folder / "a.py", bob.folder)
    bob.run("a.py", budget=4)
    assert (bob.calls(), bob.table("a").equals(lab.table("a"))) == ([], True)


def test_a_merged_subclass_finds_its_own_trials(lab, bob):
    lab.write("a.py", CLASSES + BOTH)
    lab.run("a.py")
    command("merge", exported(lab, "a"), results=bob.results)
    bob.write("a.py", CLASSES + 'space = Space(train, config, grid(kind=["better"]))')
    bob.run("a.py")
    assert (bob.calls(), bob.selected("a", "score")[0]) == ([], (0, 0.9))


def test_a_later_file_of_the_same_name_takes_no_merged_trial(lab, bob):
    lab.write("exp.py", WIDTHS)
    lab.run("exp.py", name="theirs")
    command("merge", exported(lab, "theirs"), results=bob.results)
    bob.write("exp.py", WIDTHS.replace("+ trial.seed", "+ 1000"))
    bob.run("exp.py")
    assert min(value for _, value in bob.selected("exp", "score")) > 1000


def test_equal_trials_are_shared_and_two_halves_of_a_study_join(ada, bob):
    bob.write("base.py", BASE)
    bob.run("base.py", only={"start": "warm"})
    bob.run("base.py", name="mine", most_jobs=0)
    printed = command("merge", exported(ada, "reader"), results=bob.results)
    assert "Already here: base (demo)" in printed and "also in mine (demo)" in printed
    assert len(list(bob.results.glob("trials/*/*.json"))) == 8
    for name, like in (("base", "base"), ("mine", "base"), ("reader", "reader")):
        assert analysis.load(name, bob.results).equals(ada.table(like))
        assert bob.table(name).equals(ada.table(like))


@pytest.mark.parametrize("mine", ["another machine", "other code", "other code, not yet run"])
def test_a_trial_with_two_results_changes_neither_study(ada, bob, monkeypatch, mine):
    monkeypatch.setenv("DRIFT", "0.5")
    bob.write("base.py", BASE if mine == "another machine" else BASE.replace("+=", "-="))
    bob.run("base.py", name="mine", seeds=1, most_jobs=0 if "yet" in mine else None)
    before, path = numbers("mine", bob.results), exported(ada, "base")
    printed = command("merge", path, results=bob.results)
    assert ("3 trials had other numbers" in printed) == (mine == "another machine")
    assert numbers("base", bob.results) == numbers("base", ada.results)
    assert numbers("mine", bob.results) == before
    assert "0 trials gained" in command("merge", path, results=bob.results)
    bob.run("base.py", name="mine", seeds=2)
    assert bob.selected("mine", "total")[0][1] % 1


def test_a_trial_keeps_the_history_of_a_stage_that_has_since_been_redone(ada, bob, monkeypatch):
    monkeypatch.setenv("DRIFT", "0.5")
    ada.run("reader.py", rerun=True)
    command("merge", exported(ada, "reader"), results=bob.results)
    for name in ("base", "reader"):
        assert numbers(name, bob.results) == numbers(name, ada.results)
    assert bob.table("base").filter(stage="warm")["value"][0] == 100


@pytest.mark.parametrize("differing", ["design", "numbers"])
def test_another_study_of_the_same_name_is_refused_by_name(ada, bob, monkeypatch, differing):
    monkeypatch.setenv("DRIFT", "0.5" if differing == "numbers" else "0")
    bob.write("base.py", BASE)
    bob.run("base.py", seeds=1 if differing == "design" else 2)
    before, path = contents(bob.results), exported(ada, "reader")
    with pytest.raises(Mistake, match=r"already has base \(demo\).*study.rename"):
        command("merge", path, results=bob.results)
    assert contents(bob.results) == before
    command("rename", "base", "mine", results=bob.results)
    command("merge", path, results=bob.results)
    assert numbers("reader", bob.results) == numbers("reader", ada.results)


def test_a_merge_that_is_killed_at_any_write_shows_whole_studies_or_none(ada, bob):
    path = exported(ada, "reader", weights=True)
    for step in itertools.count(step=3):
        shutil.rmtree(bob.results, ignore_errors=True)
        with killed_at(step) as struck:
            command("merge", path, results=bob.results)
        assert {state.name for state in bob.states} <= {"done"}
        command("merge", path, results=bob.results)
        assert bob.table("reader").equals(ada.table("reader"))
        assert contents(bob.results / "trials").keys() == contents(ada.results / "trials").keys()
        if not struck:
            break
    assert step > 40


def _changed(files, ending, change):
    name = next(name for name in files if name.endswith(ending))
    return {**files, name: change(files[name])}


def _listed(files):
    sums = {name: checksum(content) for name, content in files.items() if name != "checksums.json"}
    return {**files, "checksums.json": json.dumps(sums)}


def _suffix_that_climbs(record):
    return json.dumps(
        {**(parsed := json.loads(record)), "checksums": parsed["checksums"] | {"x/../../y": ""}}
    ).encode()


MANIFEST = "studies/base/demo/manifest.json"
BAD_EXPORTS = {
    "manifest.json' in .* is damaged": lambda f: _changed(f, "manifest.json", lambda b: b + b" "),
    "damaged or missing": lambda f: {n: data for n, data in f.items() if "seen" not in n},
    "seen.parquet in .* is damaged": lambda f: _listed(_changed(f, "seen.parquet", bytes.upper)),
    "'extra.txt', which is no part": lambda f: {**f, "extra.txt": b""},
    "'../out.json', which is no part": lambda f: _listed({**f, "../out.json": b""}),
    "'/out.json', which is no part": lambda f: _listed({**f, "/out.json": b""}),
    "studies/../demo.*no part": lambda f: _listed({**f, MANIFEST.replace("base", ".."): b""}),
    "'-x' cannot name": lambda f: _listed({**f, MANIFEST.replace("base", "-x"): f[MANIFEST]}),
    "x/../../y in .* is damaged": lambda f: _listed(
        _changed(f, next(n for n in f if n.startswith("trials")), _suffix_that_climbs)
    ),
    "manifest.json in .* is damaged": lambda f: _listed(
        _changed(f, MANIFEST, lambda text: text.replace(b'"trials": ["', b'"trials": ["../'))
    ),
    "have format 3": lambda f: _listed({**f, "format.json": b'{"format": 3}'}),
    "not made by study.export": lambda f: {MANIFEST: f[MANIFEST]},
}


@pytest.mark.parametrize("message", BAD_EXPORTS)
def test_a_bad_export_is_refused_before_anything_is_written(original, tmp_path, message):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        for name, content in BAD_EXPORTS[message](members(exported(original, "base"))).items():
            archive.writestr(name, content)
    with pytest.raises(Mistake, match=message):
        command("merge", str(tmp_path / "bad.zip"), results=tmp_path / "results")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


def test_other_sources_and_targets_that_cannot_work_are_one_message(ada, bob):
    path = Path(exported(ada, "base"))
    (ada.folder / "cut.zip").write_bytes(path.read_bytes()[:-100])
    for source, message in {
        "cut.zip": "is damaged, or is no zip file",
        "absent.zip": "no file or folder",
        "results/studies/base": "a whole results folder",
    }.items():
        with pytest.raises(Mistake, match=message):
            command("merge", str(ada.folder / source), results=bob.results)
    for target, message in {"base.py": "is no export", "base.py/a.zip": "Cannot export"}.items():
        with pytest.raises(Mistake, match=message):
            command("export", ["base"], str(ada.folder / target), results=ada.results)

    before = path.read_bytes()
    for damaged in ada.results.glob("trials/*/*.pt"):
        damaged.write_bytes(b"cut")
    with pytest.raises(Mistake, match=r"\.pt in .* is damaged"):
        exported(ada, "base", weights=True)
    assert path.read_bytes() == before and not list(ada.folder.glob("*.partial"))
