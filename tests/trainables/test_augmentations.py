"""The batched augmentations against torchvision's, on the CPU and on a card."""

import itertools

import pytest
import torch
from scipy.stats import ks_2samp
from torchvision.transforms import v2

from trainables import Blur, ColourJitter, Flip, Noise, RandomCrop, adjustments
from trainables.augmentations import as_augmentations, augmented

ORDERS = torch.tensor(list(itertools.permutations(range(4))))


@pytest.fixture(params=["cpu", "card"])
def device(request):
    torch.manual_seed(0)
    return "cpu" if request.param == "cpu" else request.getfixturevalue("card")


@pytest.fixture(params=[(3, 32, 32), (1, 28, 40)], ids=str)
def images(request):
    generator = torch.Generator().manual_seed(0)
    return torch.randint(256, (24, *request.param), dtype=torch.uint8, generator=generator)


def assert_near(ours, theirs, levels):
    """Either side rounds to whole levels at every step."""
    differences = (ours.cpu().float() - torch.stack(theirs)).abs()
    assert ours.dtype == torch.uint8
    assert differences.max() <= levels
    assert differences.mean() < 0.3


def test_a_crop_is_torchvisions(images, device):
    boxes = RandomCrop().boxes(images.to(device))
    pairs = zip(images, boxes.long().tolist(), strict=True)
    theirs = [v2.functional.resized_crop(image, *box, images.shape[2:]) for image, box in pairs]
    assert_near(adjustments.resized_crops(images.to(device), boxes), theirs, 1)


def test_a_jitter_is_torchvisions_in_every_order(images, device):
    factors = ColourJitter(1.0).factors(images)
    names = [f"{name}_factor" for name in ("brightness", "contrast", "saturation", "hue")]
    theirs = [
        v2.ColorJitter().transform(image, dict(zip(names, row.tolist(), strict=True), fn_idx=order))
        for image, row, order in zip(images, factors, ORDERS, strict=True)
    ]
    ours = adjustments.jittered(*(tensor.to(device) for tensor in (images, factors, ORDERS)))
    assert_near(ours, theirs, 5)


def test_grey_and_flip_are_torchvisions(images, device):
    grey = [v2.RandomGrayscale(1)(image) for image in images]
    assert_near(ColourJitter(0, grey=1)(images.to(device)), grey, 1)
    assert_near(Flip(probability=1)(images.to(device)), list(map(v2.functional.hflip, images)), 0)


def test_a_blur_is_torchvisions(images, device):
    sigmas = torch.linspace(0.1, 2, len(images))
    pairs = zip(images, sigmas.tolist(), strict=True)
    theirs = [v2.functional.gaussian_blur(image, [7, 7], sigma) for image, sigma in pairs]
    assert_near(adjustments.blurred(images.to(device), sigmas.to(device), 7), theirs, 1)


def test_noise_is_torchvisions_for_the_same_draws(images):
    torch.manual_seed(0)
    ours = Noise(0.2)(images)
    torch.manual_seed(0)
    assert ours.equal(v2.GaussianNoise(sigma=0.2)(images))


@pytest.mark.parametrize(("size", "least"), [((32, 32), 0.08), ((12, 64), 0.2), ((8, 64), 0.9)])
def test_crops_are_drawn_as_torchvision_draws_them(size, least):
    torch.manual_seed(0)
    images, crop = torch.zeros(1000, 1, *size), v2.RandomResizedCrop(size, (least, 1))
    theirs = torch.tensor([list(crop.make_params([image]).values()) for image in images])
    for ours, column in zip(RandomCrop(least).boxes(images).T, theirs.T, strict=True):
        assert ks_2samp(ours, column, method="asymp").statistic < 0.09


def test_a_probability_is_the_share_of_images_that_change(device):
    images = torch.randint(256, (2000, 4, 4, 1), dtype=torch.uint8, device=device)
    changed = (augmented(images, [Flip(probability=0.3)], 1) != images).flatten(1).any(1)
    assert changed.float().mean().item() == pytest.approx(0.3, abs=0.04)


def test_each_cue_is_changed_on_its_own(device):
    images = torch.randint(256, (8, 16, 16, 3), dtype=torch.uint8, device=device)
    original, cue = augmented(images.repeat(1, 1, 1, 2), [RandomCrop(), Blur()], 3).chunk(2, 3)
    assert not original.equal(cue)


def test_a_users_transforms_may_change_the_size_between_them(images):
    steps = as_augmentations([Flip(), v2.RandomResize(40, 60), v2.RandomCrop(images.shape[2:])])
    alike = images[:1].permute(0, 2, 3, 1).repeat(6, 1, 1, 1)
    assert len(augmented(alike, steps, images.shape[1]).unique(dim=0)) == 6
