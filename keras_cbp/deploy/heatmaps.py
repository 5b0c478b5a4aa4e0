"""What a prediction rests on: the parts of the image without which the model is less sure.

Covering parts needs nothing but predictions, so it serves any backbone and any exported file.
"""

from collections.abc import Mapping

import numpy as np
from PIL import Image

from keras_cbp.solvers.head import FLATTENING

_CELLS, _COVER = 6, 2  # Along each side: of the image, and of one cover.
_CORNERS = [(row, column) for row in range(_CELLS - 1) for column in range(_CELLS - 1)]
VIEWS = 1 + len(_CORNERS)
# A loss in log-odds below this is drawn fainter, so that noise does not look like evidence.
_FULL_LOSS = 0.25
_SIDE = 224


def covered(pixels: np.ndarray) -> np.ndarray:
    """The image, and then copies of it with one part each in its mean colour."""
    views = np.repeat(pixels[None], VIEWS, axis=0)
    rows, columns = (
        np.linspace(0, size, _CELLS + 1).round().astype(int) for size in pixels.shape[:2]
    )
    colour = pixels.mean(axis=(0, 1)).round()
    for view, (row, column) in zip(views[1:], _CORNERS, strict=True):
        view[rows[row] : rows[row + _COVER], columns[column] : columns[column + _COVER]] = colour
    return views


def heat(probabilities: np.ndarray, flags: Mapping[str, float] | None) -> np.ndarray:
    """From the predictions for `covered`, each cover's cost in the class's log-odds."""
    shares, even = probabilities.astype("float64"), 1 / probabilities.shape[1]
    if flags:
        flattened = shares.max(axis=1) < flags["unfamiliar_below"]
        shares[flattened] = np.maximum(even + (shares[flattened] - even) / FLATTENING, 1e-4)
    chosen = shares[0].argmax()
    others = np.delete(shares, chosen, axis=1).sum(axis=1)
    odds = np.log(shares[:, chosen] + 1e-38) - np.log(others + 1e-38)
    return (odds[0] - odds[1:]).reshape(_CELLS - 1, _CELLS - 1)


def drawn(pixels: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """The image beside a copy that stays bright, and glows, only where the evidence is."""
    image = Image.fromarray(pixels).resize((_SIDE, _SIDE), Image.Resampling.BICUBIC)
    # Each loss belongs at its cover's centre, and fades towards the image's edge.
    nodes = np.pad(losses / max(losses.max(), _FULL_LOSS), 1, "edge").astype("float32")
    nodes[[0, -1]] *= 0.7
    nodes[:, [0, -1]] *= 0.7
    box = (0.5, 0.5, _CELLS + 0.5, _CELLS + 0.5)
    smooth = Image.fromarray(nodes).resize(image.size, Image.Resampling.BICUBIC, box)
    weight = np.asarray(smooth).clip(0, 1)[..., None]
    plain = np.asarray(image)
    dim = 0.35 * plain.mean(axis=2, keepdims=True) + (0, 0, 30)
    glowing = 0.6 * plain + 0.4 * np.array([255, 200, 0])
    return np.hstack([plain, (dim + weight * (glowing - dim)).round().astype("uint8")])
