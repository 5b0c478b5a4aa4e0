"""Which images to label next."""

import numpy as np

from keras_cbp.solvers.problem import UNKNOWN
from keras_cbp.solvers.vectors import sample, unit


def choose(
    features: np.ndarray,
    probabilities: np.ndarray,
    count: int,
    labels: np.ndarray | None = None,
    excluded: np.ndarray | None = None,
) -> np.ndarray:
    """The indices of up to `count` target images, best first, for any model's `probabilities`.

    None of them has a label, or is in the mask `excluded`.
    """
    labelled = np.zeros(len(features), bool) if labels is None else labels != UNKNOWN
    free = np.flatnonzero(~labelled if excluded is None else ~labelled & ~excluded)
    free = free[sample(len(free), max(2000, count))]
    if not len(free):
        return free
    centre = unit(features[free]).mean(axis=0)
    points, done = unit(unit(features[free]) - centre), unit(unit(features[labelled]) - centre)
    kernel = np.exp(2 * (points @ points.T - 1))
    covered = np.exp(2 * (points @ done.T - 1)).max(axis=1, initial=0)
    top = np.sort(probabilities[free], axis=1)
    doubt = (1 - top[:, -1] + top[:, -2]) ** 2 if len(done) else np.ones(len(free), "float32")
    chosen: list[int] = []
    for _ in range(min(count, len(free))):
        gains = np.maximum(kernel - covered, 0) @ doubt
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        covered = np.maximum(covered, kernel[chosen[-1]])
    return free[chosen]
