from dataclasses import make_dataclass

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from study import added
from trainables import Canny, Corruption, Selfinfo, TileShuffle

RANDOM = np.random.default_rng(0)


def noise(count=2, height=16, width=16):
    return torch.from_numpy(RANDOM.integers(256, size=(count, 3, height, width), dtype=np.uint8))


def square():
    image = torch.zeros((1, 3, 32, 32), dtype=torch.uint8)
    image[..., 8:24, 8:24] = 255
    return image


@pytest.mark.parametrize("cue", [Canny(), Selfinfo(radius=1)])
def test_a_shape_cue_follows_the_outline_whichever_side_is_light(cue):
    drawn = cue(square())[0, 0].numpy() > 127
    filled = square()[0, 0].numpy() > 0
    near = ndimage.maximum_filter(filled, 7) & ~ndimage.minimum_filter(filled, 7)
    assert near[drawn].all()
    assert ndimage.binary_fill_holes(drawn)[16, 16]
    assert abs(cue(255 - square()).float().mean() - cue(square()).float().mean()) < 5


def test_selfinfo_is_its_definition():
    image = noise(1, 6, 7)
    x = np.pad(image[0].numpy() / 255, [(0, 0), (4, 4), (4, 4)], "edge")

    def patch(row, column):
        return x[:, row + 3 : row + 6, column + 3 : column + 6]

    offsets = [(down - 3, right - 3) for down, right in np.ndindex(7, 7)]
    d = np.array(
        [
            [((patch(r, c) - patch(r + down, c + right)) ** 2).sum() for down, right in offsets]
            for r, c in np.ndindex(6, 7)
        ]
    )
    surprise = -np.log(np.exp(-d / (2 * d.mean())).mean(1))
    expected = 255 * (surprise - surprise.min()) / np.ptp(surprise)
    assert Selfinfo()(image)[0, 0].flatten().numpy() == pytest.approx(expected, abs=0.51)


@pytest.mark.parametrize("cue", [Canny(), Selfinfo()])
def test_a_flat_image_has_no_shape(cue):
    assert not cue(torch.full((1, 3, 16, 16), 90, dtype=torch.uint8)).any()


@given(st.sampled_from([4, 8, 16]), st.integers(16, 40), st.integers(16, 40))
def test_shuffling_moves_whole_tiles_and_loses_none(n, height, width):
    def tiles(image):
        tall, wide = height // n, width // n
        corners = [(row * tall, column * wide) for row, column in np.ndindex(n, n)]
        return [image[0, :, r : r + tall, c : c + wide].numpy().tobytes() for r, c in corners]

    image = noise(1, height, width)
    before, after = tiles(image), tiles(TileShuffle(n)(image))
    assert before != after
    assert sorted(before) == sorted(after)


@pytest.mark.parametrize("operation", [Selfinfo(), TileShuffle(4), Corruption("snow")])
def test_an_images_result_depends_on_that_image_alone(operation):
    images = noise(3)
    assert torch.equal(operation(images)[1:2], operation(images[1:2]))
    assert torch.equal(operation(images).flip(0), operation(images.flip(0)))


def test_a_new_field_changes_no_pixel_while_it_changes_no_id():
    fields = [("rounds", int, added(1, was=1))]
    later = make_dataclass("TileShuffle", fields, bases=(TileShuffle,), frozen=True)
    images = noise()
    assert torch.equal(later(4)(images), TileShuffle(4)(images))
    assert not torch.equal(later(4, rounds=2)(images), TileShuffle(4)(images))


def test_a_function_among_the_settings_does_not_seed_by_its_address():
    kind = make_dataclass("Shuffle", [("steps", tuple)], bases=(TileShuffle,), frozen=True)
    first, second = (lambda: None for _ in range(2))
    images = noise()
    assert torch.equal(kind(4, (first,))(images), kind(4, (second,))(images))
