import json
import pickle

from study.store.keys import TaskKey
from study.store.records import RECORD_JSON, Record


def test_a_key_names_its_trial_and_its_evaluation():
    training, scoring = TaskKey("ab"), TaskKey.of("ab", "cd")
    assert (training.trial, training.evaluation, training.trains) == ("ab", "", True)
    assert (scoring.trial, scoring.evaluation, scoring.trains) == ("ab", "cd", False)
    assert type(training.trial) is str


def test_a_key_is_stored_as_text_and_comes_back_as_a_key():
    record = Record(TaskKey.of("ab", "cd"), "0001-abcdef", "done", version="v")
    stored = RECORD_JSON.dump_json(record)
    assert json.loads(stored)["key"] == "ab/cd"
    for again in (RECORD_JSON.validate_json(stored), pickle.loads(pickle.dumps(record))):
        assert again == record
        assert again.key.evaluation == "cd"
