"""How a program's lines and metrics files become a history."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboardX import SummaryWriter

from study import Mistake
from study.running.epochs import Epochs
from study.running.metrics_file import FileReports
from study.running.printed import PrintedReports

HEADED = r"Epoch (?P<epoch>\d+)|loss: (?P<loss>\S+)|acc: (?P<acc>\S+)"


@pytest.fixture
def printed(tmp_path):
    def history(lines, pattern=None, has_ended=True):
        reports = PrintedReports(pattern, tmp_path / "notes")
        for line in lines:
            reports.hear(line)
        return reports.history(has_ended)

    return history


def curve(history, metric="acc"):
    return {epoch: row[metric] for epoch, row in history.items() if metric in row}


def test_without_an_epoch_group_an_epoch_lasts_until_a_metric_repeats(printed):
    lines = ["loss: 2, acc: \x1b[32m0.1\x1b[0m", "loss: 1e-1", "acc: .5."]
    history = printed(lines, r"loss: (?P<loss>\S+)|acc: (?P<acc>\S+)")
    assert history == {1: {"loss": 2, "acc": 0.1}, 2: {"loss": 0.1, "acc": 0.5}}


def test_only_the_epoch_group_moves_the_epoch_and_a_running_mean_is_held_back(printed):
    lines = ["acc: 5", "Epoch 0", "acc: 100", "acc: 52", "Epoch 1", "acc: 100", '{"test": 7}']
    assert printed(lines, HEADED, has_ended=False) == {0: {"acc": 52}}
    assert printed([*lines, "acc: 92"], HEADED) == {0: {"acc": 52}, 1: {"acc": 92, "test": 7}}


def test_an_epoch_that_goes_back_begins_a_phase(printed):
    lines = [f"Epoch {epoch} acc: {n}" for n, epoch in enumerate([1, 2, 3, 1, 2, 0, 2])]
    assert curve(printed(lines, HEADED)) == {1: 0, 2: 1, 3: 2, 4: 3, 5: 4, 6: 5, 8: 6}


@pytest.mark.parametrize(
    "text",
    ["93.2%", "(93.2%),", "tensor(0.9320)", "tensor(0.932, device='cuda:0')", "tensor([0.932])",
     "np.float64(0.932)", "0.932]", "9.32e-1"],
)  # fmt: skip
def test_a_number_is_read_out_of_its_wrapping(printed, text):
    assert printed([f"acc: {text}"], HEADED) == {1: {"acc": 0.932}}


@pytest.mark.parametrize("text", ["tensor([0.9, 0.1])", "9/10", "1,234", "0.9±0.1"])
def test_what_is_not_one_number_is_refused(printed, text):
    with pytest.raises(Mistake, match="no number"):
        printed([f"acc: {text}"], HEADED)


def test_python_dicts_with_quoted_numbers_and_fractional_epochs(printed):
    lines = [
        "{'rate': 0.1, 'name': 'run 1', 'sizes': [1, 2]}",
        "{'loss': '0.7', 'norm': nan, 'epoch': '0.5'}",
        "{'eval': {'acc': np.float64(0.6)}, 'epoch': 1}",
        "{'loss': tensor(0.2, grad_fn=<Mean>), 'epoch': 1.5",
        "{'loss': '0.3', 'epoch': 2.12}",
    ]
    history = printed(lines)
    assert math.isnan(history[1].pop("norm"))
    assert history == {1: {"rate": 0.1, "loss": 0.7, "eval/acc": 0.6}, 3: {"loss": 0.3}}


def test_python_dicts_do_not_shift_a_script_that_prints_json(printed):
    history = printed(["{'rate': 0.1}", '{"acc": 1}', '{"acc": 2}', "{'acc': 9}"])
    assert curve(history) == {1: 1, 2: 2}


@given(st.lists(st.floats(allow_nan=False) | st.text().filter(lambda text: "{" not in text)))
def test_each_json_line_is_the_next_epoch_whatever_lies_between(tmp_path_factory, items):
    reports = PrintedReports(None, tmp_path_factory.getbasetemp() / "notes")
    for item in items:
        reports.hear(item if isinstance(item, str) else json.dumps({"x": item}))
    numbers = [{"x": item} for item in items if isinstance(item, float)]
    assert reports.history(has_ended=True) == dict(enumerate(numbers, 1))


@given(st.integers(0, 1), st.lists(st.tuples(st.integers(0, 7), st.integers(1, 8)), min_size=1))
def test_each_attempt_replaces_what_follows_its_start(first, attempts):
    epochs, expected = Epochs(), []
    for attempt, (start, length) in enumerate(attempts):
        epochs.restart()
        del expected[start:]
        for _ in range(length):
            epochs.add({"epoch": first + len(expected), "acc": attempt})
            expected.append(attempt)
    assert curve(epochs.settled(has_ended=True)) == dict(enumerate(expected, first))


def begun(folder, name, state=None):
    reports = FileReports(name, folder / name, folder)
    assert state is None or reports.resume(state)
    return reports, reports.begin()


@pytest.mark.parametrize(
    "text",
    [
        "epoch,acc,when\n1,0.5,12:01\n2,0.75,12:02\n",
        "\ufeffMy run\r\n Epoch ;acc\r\n1;0,5\r\n2;0,75",
        "step\tacc\n1\t50%\n2\t75%\n",
        "acc\ntensor(0.5)\ntensor(0.75)\n",
        "epoch,acc,rate\n,,0.1\n1,0.9,\n1,0.5,\n,,0.1\n2,0.75,\n",
        '{"epoch": 1, "acc": 0.5}\n\n{"epoch": 2, "acc": "0.75", "note": null}\n',
        '[\n{"acc": 0.5},\n{"acc": 0.75}\n]',
    ],
)
def test_a_metrics_file_is_read_however_it_is_spelled(tmp_path, text):
    name = "log.json" if text[0] == "[" else "log.txt"
    reports, _ = begun(tmp_path, name)
    (tmp_path / name).write_text(text)
    assert curve(reports.history(has_ended=True)) == {1: 0.5, 2: 0.75}


def test_half_a_line_waits_and_a_final_test_joins_the_last_scores(tmp_path):
    reports, _ = begun(tmp_path, "log.csv")
    (tmp_path / "log.csv").write_text("epoch,acc,test\n0,0.5,\n1,0.7")
    assert reports.history(has_ended=False) == {0: {"acc": 0.5}}
    (tmp_path / "log.csv").write_text("epoch,acc,test\n0,0.5,\n1,0.75,\n2,,0.7\n")
    assert reports.history(has_ended=True)[2] == {"acc": 0.75, "test": 0.7}


def test_rows_for_several_splits_keep_their_numbers_apart(tmp_path):
    reports, _ = begun(tmp_path, "log.csv")
    (tmp_path / "log.csv").write_text("epoch,split,acc\n1,val,0.5\n1,train,0.9\n")
    assert reports.history(has_ended=True) == {1: {"val/acc": 0.5, "train/acc": 0.9}}


@pytest.mark.parametrize(
    ("text", "message"), [("", "wrote no numbers"), ("epoch,acc\n1,0.5\n2,high\n", "line 3: acc")]
)
def test_a_bad_metrics_file_is_named(tmp_path, text, message):
    reports, _ = begun(tmp_path, "log.csv")
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(Mistake, match=message):
        reports.history(has_ended=True)


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("0.csv", "1,1\n2,2\n3,3\n3,30\n4,40\n", [1, 2, 30, 40]),
        ("0.csv", "1,1\n2,2\n3,3\n1,10\n2,20\n", [10, 20]),
        ("0.csv", "3,30\n4,40\n", [1, 2, 30, 40]),
        ("1.csv", "4,40\n", [1, 2, 3, 40]),
    ],
)
def test_a_second_attempt_appends_overwrites_or_begins_a_file(tmp_path, name, text, expected):
    _, state = begun(tmp_path, "*.csv")
    (tmp_path / "0.csv").write_text("epoch,acc\n1,1\n2,2\n3,3\n")
    reports, _ = begun(tmp_path, "*.csv", state)
    (tmp_path / name).write_text(f"epoch,acc\n{text}")
    assert curve(reports.history(has_ended=True)) == dict(enumerate(expected, 1))


def test_tensorboards_steps_are_counted_for_each_metric_and_folder(tmp_path):
    reports, _ = begun(tmp_path, "runs")
    for split, scores in {"train": [0.5, 0.6, 0.9], "val": [0.4, 0.5, 0.8]}.items():
        with SummaryWriter(str(tmp_path / "runs/today" / split)) as writer:
            writer.add_text("note", "text")
            for step, score in zip([1, 2, 1], scores, strict=True):
                writer.add_scalar(f"{split}_loss", 1 - score, 100 * step)
                writer.add_scalar("acc", score, step)
    history = reports.history(has_ended=True)
    assert curve(history, "val/acc") == {1: 0.4, 2: 0.5, 3: 0.8, 201: 0.8}
    assert history[201] == {"train/acc": 0.9, "val/acc": 0.8, "train_loss": 0.1, "val_loss": 0.2}
