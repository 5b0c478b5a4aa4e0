"""Drawing each image's random view. The model applies it on the device."""

import numpy as np

from keras_cbp.settings.augmentation import Augmentation

_ASPECT = np.log(4 / 3)
_GRAINS = (3, 6, 12)  # cells across an image
_TINT = 0.4


def draw_views(settings: Augmentation, count: int, random: np.random.Generator) -> np.ndarray:
    """Rows of: top, left, height, width (in fractions of the image), 3 gains, 3 offsets.

    A negative width flips the image.
    """
    area = random.uniform(settings.min_area, 1, count)
    aspect = np.exp(random.uniform(-_ASPECT, _ASPECT, count) * (settings.min_area < 1))
    extent = np.minimum(np.sqrt(area[:, None] * np.stack([1 / aspect, aspect], 1)), 1)
    corner = random.random((count, 2)) * (1 - extent)
    if settings.jitter:
        # Each edge moves by itself, which shifts, zooms and stretches.
        near, far = random.uniform(-settings.jitter, settings.jitter, (2, count, 2))
        corner, extent = corner + near, extent + far - near
    flipped = settings.flip & (random.random(count) < 0.5)
    corner[flipped, 1] += extent[flipped, 1]
    extent[flipped, 1] *= -1

    gain = 1 - settings.colour * random.random((count, 3))
    offset = (1 - gain) * 255 * random.random((count, 3))
    choices = 3 if settings.invert == "channels" else 1
    inverted = bool(settings.invert) & (random.random((count, choices)) < 0.5)
    gain, offset = np.where(inverted, -gain, gain), np.where(inverted, 255 - offset, offset)
    return np.concatenate([corner, extent, gain, offset], 1).astype("float32")


def draw_textures(strength: float, count: int, random: np.random.Generator) -> np.ndarray:
    """Small images of cloudy, mostly grey noise, each at a random share of `strength`."""
    size = _GRAINS[-1]
    total = np.zeros((count, 3, size, size))
    for cells in _GRAINS:
        grey, tint = (random.normal(size=(count, depth, cells, cells)) for depth in (1, 3))
        distances = np.linspace(0, cells - 1, size)[:, None] - np.arange(cells)
        stretch = np.maximum(1 - np.abs(distances), 0)
        total += stretch @ (grey + _TINT * tint) @ stretch.T
    total *= strength * random.random((count, 1, 1, 1))
    return total.transpose(0, 2, 3, 1).astype("float32")
