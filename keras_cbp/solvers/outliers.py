"""Which images are unlike anything known."""

from dataclasses import dataclass

import numpy as np

from keras_cbp.solvers.vectors import in_chunks, sample, unit


@dataclass(frozen=True)
class Familiarity:
    """An image passes if its cosine to some anchor reaches that anchor's threshold."""

    anchors: np.ndarray
    thresholds: np.ndarray

    def passes(self, features: np.ndarray) -> np.ndarray:
        return in_chunks(
            lambda rows: (unit(rows) @ self.anchors.T - self.thresholds).max(axis=1) >= 0, features
        )


def familiarity(known: np.ndarray, target: np.ndarray) -> Familiarity:
    anchors = unit(known[sample(len(known), 256)])
    scores = in_chunks(lambda rows: (unit(rows) @ anchors.T).max(axis=1), target)
    middle = np.median(scores)
    threshold = middle - 5 * np.median(np.abs(scores - middle)) - 0.02
    return Familiarity(anchors, np.full(len(anchors), threshold, "float32"))
