"""Attributes reach a trial, enter its id, and leave the draws alone."""

from dataclasses import dataclass

import numpy as np
import pytest

from study import Mistake
from trainables import Part, Source
from trainables.data.cache import Decoded, Split


@dataclass(frozen=True)
class Birds(Source):
    name, classes = "birds", 2
    places: tuple[str, ...] = ("land", "water", "water")
    splits: tuple[str, ...] = ("train", "test")
    side: int = 8

    def decode(self, root):
        rows = np.arange(120)
        shape = (len(self.splits), 120, 3, self.side, self.side)
        images = np.random.default_rng(0).integers(256, size=shape).astype(np.uint8)
        attributes = {"place": np.resize(self.places, 120), "site": rows % 5} if self.places else {}
        splits = (Split(each, rows % 2, attributes) for each in images)
        return Decoded(dict(zip(self.splits, splits, strict=True)))


def prepared(root, *sources):
    return {source: source.prepare(root) for source in sources}


def test_attributes_change_the_fingerprint_and_not_the_draws(tmp_path):
    sources = Birds(), Birds(("water", "land")), Birds(())
    data = prepared(tmp_path, *sources)
    assert len({ready.fingerprint for ready in data.values()}) == 3
    assert len({tuple(Part(source).draw("validation", 1, data)) for source in sources}) == 1
    firsts = [source.open(data)["test"].attributes["place"][0] for source in sources[:2]]
    assert firsts == ["land", "water"]
    assert Birds(()).open(data)["test"].attributes == {}


@pytest.mark.parametrize("splits", [("train", "test"), ("train", "validation", "test")])
@pytest.mark.parametrize("side", ["train", "validation", "test"])
def test_where_keeps_each_picture_on_its_side(tmp_path, splits, side):
    data = prepared(tmp_path, birds := Birds(splits=splits))
    every = Part(birds).draw(side, 3, data)
    part = Part(birds, where={"place": "water", "site": [0, "4"]})
    assert part.draw(side, 3, data).tolist() == [r for r in every if r % 3 and r % 5 in (0, 4)]


@pytest.mark.parametrize("splits", [("train", "test"), ("train", "validation", "test")])
def test_a_held_out_part_divides_the_validation_pictures(tmp_path, splits):
    data = prepared(tmp_path, birds := Birds(splits=splits))
    part = Part(birds, held_out=True)
    trained, validated = (part.draw(side, 0, data).tolist() for side in ("train", "validation"))
    assert sorted(trained + validated) == sorted(Part(birds).draw("validation", 0, data))
    assert len(validated) == len(trained + validated) // 5
    water = Part(birds, held_out=True, where={"place": "water"})
    assert water.draw("validation", 0, data).tolist() == [row for row in validated if row % 3]
    assert part.split("train", data) == Part(birds).split("validation", data)


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"plaice": "land"}, "Did you mean 'place'"),
        ({"place": "sea"}, "Valid: land, water"),
        ({"place": "land"}, "has 40 where place is land"),
        ("land", "a mapping"),
    ],
)
def test_a_wrong_where_is_named(tmp_path, where, message):
    with pytest.raises(Mistake, match=message):
        Part(Birds(), 50, where=where).draw("train", 0, prepared(tmp_path, Birds()))
