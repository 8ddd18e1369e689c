import colorsys
import io

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from trainables import Corruption, PublicPhotographs
from trainables.operations import distortions
from trainables.operations.severities import CORRUPTIONS, SEVERITIES, constants

PHOTOS = {side: PublicPhotographs(side).decode(None).splits["test"].images for side in (32, 64)}
CAT = PHOTOS[64][0].transpose(1, 2, 0) / 255
GREY = np.full((64, 64, 3), 0.5)
DOT = np.zeros((65, 65, 1))
DOT[32, 32] = 1


def applied(kind, image, *settings):
    return getattr(distortions, kind)(image, np.random.default_rng(0), *settings)


@pytest.mark.parametrize("side", PHOTOS)
@pytest.mark.parametrize("kind", CORRUPTIONS)
def test_each_changes_a_photograph_and_more_so_when_severe(kind, side):
    clean = torch.from_numpy(PHOTOS[side])
    mild, severe = (
        (Corruption(kind, level)(clean).float() - clean).abs().mean() for level in (1, 5)
    )
    assert 0 < mild < 80
    # The benchmarks' elastic severities trade an affine map for a warp, and do not rise.
    assert mild < severe or kind == "elastic_transform"
    assert Corruption(kind)(clean[:1, :1, :, :20]).shape == (1, 1, side, 20)


def test_constants_follow_the_image_size():
    sigmas = [constants("gaussian_noise", 5, side) for side in (28, 32, 64, 96, 224, 299)]
    assert sigmas == [[0.1], [0.1], [0.18], [0.18], [0.38], [0.38]]
    assert constants("elastic_transform", 2, 224) == pytest.approx([488, 19.52, 48.8])
    for kind in CORRUPTIONS:
        assert (
            len({len(constants(kind, n, side)) for n in SEVERITIES for side in (32, 64, 224)}) == 1
        )


def test_noises_have_their_distributions():
    assert applied("gaussian_noise", GREY, 0.12).std() == pytest.approx(0.12, rel=0.03)
    shot = applied("shot_noise", GREY, 50)
    assert (shot.mean(), shot.var()) == pytest.approx((0.5, 0.5 / 50), rel=0.05)
    impulse = applied("impulse_noise", GREY, 0.2)
    assert [(impulse == value).mean() for value in (0, 1)] == pytest.approx([0.1, 0.1], abs=0.01)


def test_defocus_spreads_a_point_evenly_over_a_disc():
    spread = applied("defocus_blur", DOT, 3, 0.1)[..., 0]
    disc = np.hypot(*(np.indices(spread.shape) - 32)) <= 3
    assert spread == pytest.approx(disc / disc.sum(), abs=1e-6)


def test_motion_draws_a_point_out_to_one_side_as_half_a_gaussian():
    streak = applied("motion_blur", DOT, 10, 3)[..., 0]
    rows, columns = np.nonzero(streak > 1e-9)
    assert (streak.sum(), columns.max()) == pytest.approx((1, 32))
    assert (abs(rows - 32) <= abs(columns - 32)).all()
    assert streak[32, 32] == pytest.approx(1 / np.exp(-(np.arange(21) ** 2) / 18).sum())


def test_zoom_is_the_mean_of_enlargements():
    def enlarged(factor):
        seen = int(np.ceil(64 / factor))
        top = (64 - seen) // 2
        middle = CAT[top : top + seen, top : top + seen]
        large = ndimage.zoom(middle, (factor, factor, 1), order=1, mode="nearest")
        trim = (len(large) - 64) // 2
        return large[trim : trim + 64, trim : trim + 64]

    expected = np.mean([CAT, CAT, enlarged(1.1), enlarged(1.2)], axis=0)
    assert applied("zoom_blur", CAT, 1.25, 0.1) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("kind", "settings", "typical"),
    [("glass_blur", (0.01, 2, 1), (1, 3)), ("elastic_transform", (10, 2, 1), (0.3, 3))],
)
def test_warps_move_pixels_a_little_and_make_up_no_colour(kind, settings, typical):
    places = np.indices((64, 64)).transpose(1, 2, 0).astype(float)
    moved = np.linalg.norm(applied(kind, places, *settings) - places, axis=2)
    assert typical[0] < moved.mean() < typical[1]
    assert applied(kind, GREY, *settings) == pytest.approx(GREY)


def test_weather_adds_light_in_the_benchmarks_proportions():
    assert applied("snow", GREY, -9, 0.1, 2, 0.5, 8, 3, 0.8) == pytest.approx(0 * GREY + 0.65)
    flakes = applied("snow", 0 * GREY, *constants("snow", 3, 64))
    assert flakes.std() > 0.02
    assert flakes == pytest.approx(flakes[::-1, ::-1])
    ice = applied("frost", 0 * CAT, 0.8, 1)
    assert applied("frost", CAT, 0.8, 0.45) == pytest.approx(0.8 * CAT + 0.45 * ice)
    assert ice.std() > 0.05
    fog = applied("fog", GREY, 1.5, 2)
    assert (fog.min(), fog.max()) == pytest.approx((0.125, 0.5))
    assert abs(np.diff(fog, axis=0)).mean() < fog.std() / 4


def test_digital_corruptions_match_their_references():
    pixels = [(0, 0, 0), (0.2, 0.5, 0.1), (0.9, 0.3, 0.3)]
    hsv = (colorsys.rgb_to_hsv(*pixel) for pixel in pixels)
    brighter = [colorsys.hsv_to_rgb(h, s, min(v + 0.3, 1)) for h, s, v in hsv]
    assert applied("brightness", np.array([pixels]), 0.3)[0] == pytest.approx(np.array(brighter))
    faded = applied("contrast", CAT, 0.2)
    assert faded.mean((0, 1)) == pytest.approx(CAT.mean((0, 1)))
    assert faded.std((0, 1)) == pytest.approx(0.2 * CAT.std((0, 1)))
    blocks = CAT.reshape(32, 2, 32, 2, 3).mean((1, 3)).repeat(2, 0).repeat(2, 1)
    assert applied("pixelate", CAT, 0.5) == pytest.approx(blocks, abs=1.01 / 255)
    saved = io.BytesIO()
    Image.fromarray(PHOTOS[64][0].transpose(1, 2, 0)).save(saved, "jpeg", quality=25)
    assert (applied("jpeg_compression", CAT, 25) == np.asarray(Image.open(saved)) / 255).all()
