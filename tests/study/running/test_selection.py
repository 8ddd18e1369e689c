"""A rule selects nothing in a trial that never reported its metric."""

import json

import pytest

from tests.workspace import WIDTHS

SPACE = WIDTHS.replace(
    "seeds=2)", 'seeds=2, selection=Selection(maximize="scroe"), evaluations={"at": at})'
).replace("space =", 'def at(config, trial):\n    return trial.start_weights()["at"]\n\nspace =')
MESSAGE = "the selection rule reads 'scroe', but the trial reported only score."


def test_the_launch_stops_early_and_its_numbers_count_once_the_rule_is_right(lab):
    lab.write("a.py", SPACE)
    printed = " ".join(lab.launch("a.py", "--inline", status=1).split())
    assert printed.count(MESSAGE) == 1 and "Stopped early" in printed and "Retry" not in printed
    assert len(lab.calls()) == 2
    assert lab.table("a")["selected"].to_list() == [False] * 6
    lab.edit("a.py", "scroe", "score")
    lab.launch("a.py", "--inline")
    assert len(lab.calls()) == 2
    assert lab.selected("a", "at") == [(0, 3), (1, 3)] * 2


@pytest.mark.parametrize("is_released", [False, True])
def test_a_stored_trial_is_not_selected_by_such_a_rule(lab, is_released):
    lab.write("a.py", SPACE if is_released else SPACE.replace("scroe", "score"))
    lab.run("a.py", seeds=1)
    for path in lab.results.glob("trials/*/*.json") if is_released else ():
        record = json.loads(path.read_text())
        del record["lacks_metric"], record["version"]
        path.write_text(json.dumps(record))
    for path in lab.results.glob("studies/a/demo/manifest.json") if is_released else ():
        path.write_text(json.dumps(json.loads(path.read_text()) | {"versions": None}))
    lab.write("a.py", SPACE)
    assert MESSAGE in " ".join(lab.run("a.py", seeds=1, keep_results=is_released).split())
    assert len(lab.calls()) == 2 and not lab.table("a")["selected"].any()
