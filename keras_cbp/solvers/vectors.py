"""Small operations on rows of features."""

from collections.abc import Callable

import numpy as np

TINY = 1e-12
_CHUNK = 1024


def unit(rows: np.ndarray) -> np.ndarray:
    """Float32 rows of length one. A row of zeros stays so."""
    rows = np.asarray(rows, "float32")
    return rows / np.sqrt(np.maximum(np.einsum("...d,...d->...", rows, rows), TINY))[..., None]


def centred(features: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The direction in which each unit feature lies from `centre`."""
    return in_chunks(lambda rows: unit(unit(rows) - centre), features)


def in_chunks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """`function(rows)`, without ever holding all of a memory map or of what is made from it."""
    starts = range(0, max(len(rows), 1), _CHUNK)
    return np.concatenate([function(rows[start : start + _CHUNK]) for start in starts])


def one_hot(labels: np.ndarray, classes: int) -> np.ndarray:
    return (labels[:, None] == np.arange(classes)).astype("float32")


def sharpened(probabilities: np.ndarray) -> np.ndarray:
    """Nearly the predicted class, but a near tie stays one."""
    cubes = probabilities * np.square(probabilities)
    return cubes / cubes.sum(axis=1, keepdims=True)


def sample(count: int, most: int) -> np.ndarray:
    """Sorted indices of at most `most` of `count` rows, always the same."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
