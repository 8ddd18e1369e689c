"""From a folder of pictures to reliance against strength."""

import pytest

from analysis.findings import _exhibits
from tests.trainables.data.test_own_data import lay_out


def test_a_cue_is_planted_in_a_folder_and_reliance_is_drawn(lab):
    lay_out(lab.folder / "pictures", each=20)
    settings = ["--set", "images=pictures", "--set", "side=8"]
    lab.launch("shortcuts", *settings, "--seeds", "1", "--inline")
    assert [state.name for state in lab.states] == ["done"] * 7
    drawn = {exhibit.name: exhibit for exhibit in _exhibits("shortcuts", lab.results, None)}
    means = drawn["reliance"].frame.drop_nulls("n").filter(line="Conflicts answered by the cue")
    stored = lab.selected("shortcuts", "cue/follows_cue", "remedy", "strength")
    expected = {strength: 100 * value for remedy, strength, _, value in stored if remedy == "none"}
    assert dict(means.select("level", "value").rows()) == pytest.approx(expected)
    assert len(expected) == 4
