import itertools

import numpy as np
import pytest
import torch
from torch.nn.functional import cosine_similarity

from trainables.models.pretrained import Facts
from trainables.shapes.embeddings import nearer_by_shape
from trainables.shapes.resampling import Resamples, interval
from trainables.shapes.suppression import outputs_for


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_neighbour_score_is_its_definition(seed):
    random = np.random.default_rng(seed)
    cues = [pair for pair in itertools.product(range(5), range(5)) if random.random() < 0.6]
    features, shares = torch.tensor(random.normal(size=(len(cues), 4))), []
    for anchor, (shape, texture) in zip(features, cues, strict=True):
        near = dict(zip(cues, cosine_similarity(anchor[None], features).tolist(), strict=True))
        first = [near[s, t] for s, t in cues if s == shape and t != texture]
        second = [near[s, t] for s, t in cues if s != shape and t == texture]
        if first and second:
            shares.append(np.mean([a > b for a in first for b in second]))
    names = [f"cat{shape}-dog{texture}" for shape, texture in cues]
    (found,) = nearer_by_shape(features, names, np.ones((1, len(cues))))
    assert found == pytest.approx(np.mean(shares))


def test_intervals_cover_although_stimuli_share_their_pictures():
    shapes, textures = np.divmod(np.arange(900), 30)
    resamples, random, covered = Resamples(shapes, textures), np.random.default_rng(0), []
    for _ in range(200):
        leaning = random.normal(size=30)[shapes] + random.normal(size=30)[textures]
        ends = interval(resamples.ratio(leaning + random.normal(size=900) > 0, np.ones(900)))
        covered.append(ends["low"] < 0.5 < ends["high"])
    assert 0.91 < np.mean(covered) < 0.995


def test_classes_find_their_outputs_by_name_and_an_ambiguous_name_does_not():
    imagenet = Facts(1000, ())
    assert outputs_for(["Goldfish", "n01440764", "tabby_cat"], imagenet).tolist() == [1, 0, 281]
    assert "no one output is called maillot" in outputs_for(["goldfish", "maillot"], imagenet)
    assert outputs_for(["a", "b"], Facts(2, ("b", "a"))).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("classes", "names", "in_order"),
    [
        (["cat", "dog"], (), True),
        (["cat", "dog"], ("LABEL_0", "LABEL_1"), True),
        (["cat", "dog"], ("dog", "kitten"), False),
        (["1", "2", "3"], (), True),
        (["1", "2", "10"], (), False),
        ([str(n) for n in range(1000)], (), True),
        ([f"kind {n:03}" for n in range(1000)], (), False),
    ],
)
def test_classes_are_taken_in_order_only_where_nothing_speaks_against_it(classes, names, in_order):
    found = outputs_for(classes, Facts(len(classes), names))
    assert found.tolist() == [*range(len(classes))] if in_order else "no one output is" in found
