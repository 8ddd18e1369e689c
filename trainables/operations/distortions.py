"""The 15 corruptions, on floats in [0, 1] shaped (height, width, channels)."""

import functools
import io
import math

import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy import ndimage

from trainables.operations.cues import luma

Array = np.ndarray
FROST_TINT = np.array([0.86, 0.94, 1.0])


def gaussian_noise(image: Array, random: Generator, sigma: float) -> Array:
    return image + random.normal(0, sigma, image.shape)


def shot_noise(image: Array, random: Generator, rate: float) -> Array:
    return random.poisson(image * rate) / rate


def impulse_noise(image: Array, random: Generator, share: float) -> Array:
    draws = random.random(image.shape)
    return np.where(draws < share, draws < share / 2, image)


def defocus_blur(image: Array, random: Generator, radius: float, smoothing: float) -> Array:
    # The benchmark cuts the smoothed disc at 8 or at its radius, so a large one brightens a little.
    reach = min(int(radius) + 1, max(8, int(radius)))
    steps = np.arange(-reach, reach + 1)
    disc = (np.hypot(steps, steps[:, None]) <= radius).astype(float)
    edge = "mirror" if radius >= 8 else "constant"
    kernel = ndimage.gaussian_filter(
        disc / disc.sum(), smoothing, mode=edge, radius=1 if radius <= 8 else 2
    )
    return ndimage.correlate(image, kernel[..., None], mode="mirror")


def glass_blur(image: Array, random: Generator, sigma: float, reach: float, passes: float) -> Array:
    """Each pixel takes a neighbour's value. The benchmark says swap, but its files are copies."""
    (height, width, _), reach = image.shape, int(reach)
    rows, columns = (np.arange(length - reach, reach, -1) for length in (height, width))
    places = (rows[:, None] * width + columns).ravel()
    origin = list(range(height * width))
    for _ in range(int(passes)):
        down, right = random.integers(-reach, reach, (2, len(places)))
        neighbours = places + down * width + right
        for place, neighbour in zip(places.tolist(), neighbours.tolist(), strict=True):
            origin[place] = origin[neighbour]
    scattered = _smoothed(image, sigma).reshape(height * width, -1)[origin]
    return _smoothed(scattered.reshape(image.shape), sigma)


def motion_blur(image: Array, random: Generator, radius: float, sigma: float) -> Array:
    return _streaked(image, radius, sigma, random.uniform(-45, 45))


def zoom_blur(image: Array, random: Generator, end: float, step: float) -> Array:
    zoomed = [_zoomed(image, factor) for factor in np.arange(1, end, step)]
    return np.mean([image, *zoomed], axis=0)


def snow(image: Array, random: Generator, *constants: float) -> Array:
    mean, spread, zoom, threshold, radius, sigma, kept = constants
    flakes = _zoomed(random.normal(mean, spread, (*image.shape[:2], 1)), zoom)
    flakes = np.where(flakes < threshold, 0, flakes.clip(max=1))
    flakes = _streaked(flakes, radius, sigma, random.uniform(-135, -45))
    whitened = np.maximum(image, 1.5 * luma(image)[..., None] + 0.5)
    return kept * image + (1 - kept) * whitened + flakes + flakes[::-1, ::-1]


def frost(image: Array, random: Generator, kept: float, added: float) -> Array:
    """The benchmark overlays photographs of frost. These feathered needles on a haze are ours."""
    height, width, channels = image.shape
    size = 256
    canvas = Image.new("L", (size, size))
    draw = ImageDraw.Draw(canvas)
    for x, y, turn, length, light in random.random((28, 5)):
        root, stem = complex(x, y) * size, np.exp(2j * np.pi * turn) * size * (0.1 + 0.3 * length)
        barbs = [
            (root + share * stem, stem * (1 - share) * 0.4 * np.exp(side * 0.9j))
            for share in (0.1, 0.3, 0.5, 0.7)
            for side in (-1, 1)
        ]
        for start, line in [(root, stem), *barbs]:
            ends = [(point.real, point.imag) for point in (start, start + line)]
            draw.line(ends, int(120 + 135 * light), 2)
    needles = np.asarray(canvas.resize((width, height), Image.Resampling.BOX)) / 255
    ice = (0.3 + 0.4 * _plasma(height, width, 1.4, random) + 0.5 * needles).clip(max=1)
    return kept * image + added * ice[..., None] * (FROST_TINT if channels == 3 else 1)


def fog(image: Array, random: Generator, strength: float, decay: float) -> Array:
    brightest, cloud = image.max(), _plasma(image.shape[0], image.shape[1], decay, random)
    return (image + strength * cloud[..., None]) * brightest / (brightest + strength)


def brightness(image: Array, random: Generator, added: float) -> Array:
    """Adds to the value in HSV, which scales all channels alike."""
    value = image.max(2, keepdims=True)
    colour = np.divide(image, value, out=np.ones_like(image), where=value > 0)
    return colour * (value + added).clip(max=1)


def contrast(image: Array, random: Generator, factor: float) -> Array:
    mean = image.mean((0, 1))
    return mean + factor * (image - mean)


def elastic_transform(
    image: Array, random: Generator, strength: float, sigma: float, jitter: float
) -> Array:
    """A random affine map, which moves three points by up to `jitter`, then a smooth warp."""
    size = image.shape[:2]
    before = np.array(size) // 2 + min(size) // 3 * np.array([[1, 1], [-1, 1], [-1, -1]])
    after = before + random.uniform(-jitter, jitter, before.shape)
    back = np.linalg.solve(np.c_[after, np.ones(3)], before).T
    warp = ndimage.gaussian_filter(random.uniform(-1, 1, (2, *size)), (0, sigma, sigma), truncate=3)
    places = np.indices(size) + strength * warp

    def moved(channel: Array) -> Array:
        skewed = ndimage.affine_transform(channel, back, order=1, mode="mirror")
        return ndimage.map_coordinates(skewed, places, order=1, mode="reflect")

    return np.stack([moved(channel) for channel in image.transpose(2, 0, 1)], axis=2)


def pixelate(image: Array, random: Generator, scale: float) -> Array:
    picture, box = _as_picture(image), Image.Resampling.BOX
    width, height = (max(1, int(length * scale)) for length in picture.size)
    return _as_floats(picture.resize((width, height), box).resize(picture.size, box))


def jpeg_compression(image: Array, random: Generator, quality: float) -> Array:
    buffer = io.BytesIO()
    _as_picture(image).save(buffer, "jpeg", quality=int(quality))
    return _as_floats(Image.open(buffer))


def _smoothed(image: Array, sigma: float) -> Array:
    return ndimage.gaussian_filter(image, (sigma, sigma, 0), mode="nearest")


def _streaked(image: Array, radius: float, sigma: float, degrees: float) -> Array:
    """ImageMagick's motion blur: half a Gaussian along one direction."""
    length, (height, width, _) = 2 * math.ceil(radius) + 1, image.shape
    steps, angle = np.arange(length), math.radians(degrees)
    weights = np.exp(-(steps**2) / (2 * sigma**2))
    tops, lefts = (length + np.ceil(steps * f(angle) - 0.5).astype(int) for f in (np.sin, np.cos))
    padded = np.pad(image, [(length, length), (length, length), (0, 0)], "edge")
    total = np.zeros(image.shape)
    for weight, top, left in zip(weights / weights.sum(), tops, lefts, strict=True):
        total += weight * padded[top : top + height, left : left + width]
    return total


def _zoomed(image: Array, factor: float) -> Array:
    """The middle of the image, enlarged to its size. Two matrix products beat resampling."""
    down, across = (_zoom_matrix(length, factor) for length in image.shape[:2])
    return (down @ image.transpose(2, 0, 1) @ across.T).transpose(1, 2, 0)


@functools.cache
def _zoom_matrix(length: int, factor: float) -> Array:
    seen = math.ceil(length / factor)
    middle = np.eye(length, dtype=np.float32)[(length - seen) // 2 :][:seen]
    enlarged = ndimage.zoom(middle, (factor, 1), order=1, mode="nearest")
    return enlarged[(len(enlarged) - length) // 2 :][:length]


def _plasma(height: int, width: int, decay: float, random: Generator) -> Array:
    """Diamond-square clouds in [0, 1]. Each halving of the step divides the noise by decay²."""
    step = size = 2 ** math.ceil(math.log2(max(height, width, 2)))
    cloud, noise = np.zeros((size, size)), 1.0

    def between(*pairs: tuple[Array, int, int]) -> Array:
        total = sum(points + np.roll(points, shift, axis) for points, shift, axis in pairs)
        return total / 4 + random.uniform(-noise, noise, (size // step,) * 2)

    while step > 1:
        half, corners = step // 2, cloud[::step, ::step]
        centres = between((corners, -1, 0), (np.roll(corners, -1, 1), -1, 0))
        cloud[half::step, half::step] = centres
        cloud[::step, half::step] = between((corners, -1, 1), (centres, 1, 0))
        cloud[half::step, ::step] = between((corners, -1, 0), (centres, 1, 1))
        step, noise = half, noise / decay**2
    return ((cloud - cloud.min()) / np.ptp(cloud))[:height, :width]


def _as_picture(image: Array) -> Image.Image:
    pixels = (image * 255).round().astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if image.shape[2] == 1 else pixels)


def _as_floats(picture: Image.Image) -> Array:
    return np.atleast_3d(np.asarray(picture)) / 255
